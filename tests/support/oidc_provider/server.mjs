// oidc-provider on loopback, with a login page. It prints its address, and ends with its stdin.
// PUT /settings gives it keys, people and a redirect URI.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Provider from "oidc-provider";

const LOGIN = `<!doctype html><title>Company</title><link rel="icon" href="data:,">
<form><label>Login <input name="login"></label>
<button>Sign in</button><button name="cancel" value="1">Cancel</button></form>`;

let provider, handle, settings;
let keyFetches = 0;

function configure(issuer) {
  const client = { redirect_uris: [settings.redirect_uri] };
  provider = new Provider(issuer, {
    clients: [
      { ...client, client_id: "holdshort", client_secret: settings.secret },
      { ...client, client_id: "public", token_endpoint_auth_method: "none" },
    ],
    jwks: { keys: settings.keys },
    claims: { openid: ["sub"], email: ["email", "email_verified"], groups: ["groups"] },
    cookies: { keys: ["for tests"] },
    pkce: { required: () => true },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...settings.people[sub] }) }),
    extraTokenClaims: (_, token) => settings.people[token.accountId],
    formats: { customizers: { jwt: (_, __, { payload }) => backdate(payload) } },
    renderError: (context, out) => (context.body = out),
    features: {
      devInteractions: { enabled: false },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: "api", accessTokenFormat: "jwt" }),
      },
    },
  });
  handle = provider.callback();
}

function backdate(payload) {
  payload.iat -= payload.backdated ?? 0;
  payload.exp -= payload.backdated ?? 0;
}

async function interact(request, response, query) {
  const { params } = await provider.interactionDetails(request, response);
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (query.has("cancel")) return finish({ error: "access_denied" });
  if (!query.has("login")) return response.setHeader("Content-Type", "text/html").end(LOGIN);
  const accountId = query.get("login");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  if (params.resource) grant.addResourceScope(params.resource, "api");
  return finish({ login: { accountId }, consent: { grantId: await grant.save() } });
}

const server = createServer(async (request, response) => {
  const url = new URL(request.url, `http://127.0.0.1:${server.address().port}`);
  if (url.pathname === "/settings") {
    settings = await json(request);
    configure(url.origin);
    return response.end();
  }
  if (url.pathname === "/key-fetches") return response.end(`${keyFetches}`);
  if (settings.down) return response.writeHead(503).end();
  if (url.pathname === "/jwks") keyFetches += 1;
  if (url.pathname.startsWith("/interaction/")) return interact(request, response, url.searchParams);
  return handle(request, response);
});

server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("end", () => process.exit()).resume();
