// Signing in, with a token or a one-time link.

import { redeem, session, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { field, form } from "./forms.js";

export function linkCode() {
  return location.hash.match(/^#\/sign-in\/(.+)$/)?.[1];
}

export async function showSignIn() {
  const code = linkCode();
  if (!code) return showForm();
  history.replaceState(null, "", "#/queue");
  await redeem(code).catch((error) => (session ? location.reload() : showForm(error.message)));
}

function showForm(problem) {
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
      form({
        problem,
        fields: field("Your token", token),
        buttons: h("button.primary", null, "Sign in"),
        submit: (values) => signIn(values.token),
      }),
      h("p.quiet", null, "No token yet? Whoever runs Holdshort can make one:"),
      h("code", null, "holdshort token create NAME --role approver"),
    ),
  );
  token.focus();
}
