// The admin API, and this page's half of the session. The other half is a cookie.

const KEY = `holdshort.session:${location.pathname}`;
const PATIENCE_MS = 20_000;

export const session = JSON.parse(localStorage.getItem(KEY));

// Every tab follows a sign-in or sign-out in another.
addEventListener("storage", (event) => event.key === KEY && location.reload());

export function may(right) {
  return session.rights.includes(right);
}

export async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return (await send(given.length ? `${path}?${new URLSearchParams(given)}` : path)).json();
}

/** Every page of a list, whose items are under `name`, or the `most` that come first. */
export async function getAll(path, name, query, most = Infinity) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: Math.min(500, most - items.length), cursor });
    items.push(...page[name]);
    cursor = page.next;
  } while (cursor && items.length < most);
  return items;
}

export async function post(path, body = {}, headers = {}) {
  const json = { "Content-Type": "application/json", ...headers };
  return (await send(path, { method: "POST", body: JSON.stringify(body), headers: json })).json();
}

/** Throws an Error whose message is for a person, and whose `field` may say where to put it. */
export async function send(path, { headers = {}, ...options } = {}) {
  const bySession = session && !headers.Authorization;
  const response = await fetch(`v1/${path}`, {
    signal: AbortSignal.timeout(PATIENCE_MS),
    headers: bySession ? { "Holdshort-CSRF": session.csrf, ...headers } : headers,
    ...options,
  }).catch(() => {
    const doubt = options.method === "POST" ? " It is not known whether this took effect." : "";
    throw new Error(`Holdshort does not answer.${doubt}`);
  });
  if (response.ok) return response;
  if (response.status === 401 && bySession) restart(null);
  const problem = await response.json().catch(() => ({}));
  const error = new Error(problem.detail ?? `Holdshort answered ${response.status}.`);
  throw Object.assign(error, { field: problem.field });
}

export async function signIn(token) {
  restart(await post("session", {}, { Authorization: `Bearer ${token}` }));
}

export async function redeem(code) {
  restart(await post("session/redeem", { code }));
}

export async function finishCompanySignIn(answer) {
  restart(await post("session/company/finish", answer));
}

export async function signOut() {
  // Without this page's half the cookie is useless, so a failure still signs the browser out.
  await post("session/end").finally(() => restart(null));
}

// Loading afresh leaves nothing of the last person's on the page.
function restart(next) {
  if (next) localStorage.setItem(KEY, JSON.stringify(next));
  else localStorage.removeItem(KEY);
  location.reload();
}
