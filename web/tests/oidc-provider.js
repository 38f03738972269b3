// A real OpenID Connect provider on loopback: node oidc-provider.js PORT REDIRECT_URI [HINT]
// It signs in whoever `login_hint` or else HINT names, as "subject address verified".
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, redirect, usual] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "brevi", client_secret: "a secret & more", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, accountId) => ({
    accountId,
    claims: () => ({ sub: accountId, ...people.get(accountId) }),
  }),
});
const people = new Map();

async function signIn(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const hint = params.login_hint ?? usual;
  if (!hint) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const [accountId, email, verified] = hint.split(" ");
  people.set(accountId, { email, email_verified: verified === "verified" });
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const answer = provider.callback();
createServer((request, response) =>
  (request.url.startsWith("/interaction/") ? signIn : answer)(request, response),
).listen(Number(port), "127.0.0.1");
