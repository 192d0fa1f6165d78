// Signing in, with a token, a one-time link, or the company's provider.

import { redeem, session, signIn } from "./api.js";
import { companyForm, finish, isReturning } from "./company.js";
import { fill, h } from "./dom.js";
import { field, form } from "./forms.js";

export function linkCode() {
  return location.hash.match(/^#\/sign-in\/(.+)$/)?.[1];
}

export async function showSignIn() {
  const code = linkCode();
  if (!code && !isReturning()) return showForm();
  if (code) history.replaceState(null, "", "#/queue");
  const signingIn = code ? redeem(code) : finish();
  await signingIn.catch((error) => (session ? location.reload() : showForm(error.message)));
}

async function showForm(problem) {
  const company = await companyForm(problem);
  const token = h("input", {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: "\\s*[!-~]+\\s*",
  });
  fill(
    document.body,
    h(
      "main.sign-in",
      null,
      h("img", { src: "inbox/icon.svg", alt: "", width: 44, height: 44 }),
      h("h1", null, "Sign in to Holdshort"),
      company,
      form({
        problem: company ? null : problem,
        fields: field("Your token", token),
        buttons: h(company ? "button" : "button.primary", null, "Sign in"),
        submit: (values) => signIn(values.token),
      }),
      h("p.quiet", null, "No token yet? Whoever runs Holdshort can make one:"),
      h("code", null, "holdshort token create NAME --role approver"),
    ),
  );
  (company?.querySelector("button") ?? token).focus();
}
