// A real OAuth issuer, on oidc-provider. Each token is short-lived and names one audience.
// Programs use client credentials. People sign in with an authorization code.
import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair } from "jose";
import Provider, { type ClientMetadata, type Configuration } from "oidc-provider";
import { serve } from "./processes.js";

const TOKEN_SECONDS = 600;
const SIGN_IN_PATH = "/sign-in";

/** The claims of each account, by its subject. */
export type Accounts = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

export interface Issuer {
  readonly server: Server;
  readonly url: string;
  /** The client secret of every client, and the password of every account. */
  readonly secret: string;
  token(subject: string, audience: string): Promise<string>;
}

/** The approver's page. A native client may use any loopback port, and the gateway's is not known yet. */
const PAGE_CLIENT: ClientMetadata = {
  client_id: "approver-page",
  application_type: "native",
  redirect_uris: ["127.0.0.1", "localhost"].map((host) => `http://${host}/approvals/callback`),
};

const signInForm = (notice: string): string => `<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width"><title>Sign in</title>
<style>body { font: 1rem system-ui; max-width: 20rem; margin: 3rem auto }
input, button { display: block; box-sizing: border-box; width: 100%; margin-bottom: 1rem; padding: .6rem; font: inherit }</style>
<h1>Sign in</h1><p>${notice}</p>
<form method="post">
<label>Account <input name="account" autocapitalize="none" required></label>
<label>Password <input name="password" type="password" required></label>
<button>Sign in</button></form></html>`;

async function configuration(accounts: Accounts, secret: string): Promise<Configuration> {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [randomUUID()] },
    clients: [
      { ...PAGE_CLIENT, client_secret: secret },
      ...Object.keys(accounts).map((subject) => ({
        client_id: subject,
        client_secret: secret,
        grant_types: ["client_credentials"],
        response_types: [],
      })),
    ],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    // The library's own pages load remote fonts.
    interactions: { url: () => SIGN_IN_PATH },
    renderError(context, problem) {
      context.body = problem;
    },
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        // Envoy names the resource only when it asks for the code.
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
      },
    },
    extraTokenClaims: (_, token) => accounts["accountId" in token ? token.accountId : (token.clientId ?? "")],
    ttl: Object.fromEntries(
      ["AccessToken", "ClientCredentials", "Grant", "IdToken", "Interaction", "Session"].map((kind) => [
        kind,
        TOKEN_SECONDS,
      ]),
    ),
  };
}

/** Asks for an account and its password, and then grants what the client asked for. */
function signIn(provider: Provider, accounts: Accounts, secret: string) {
  return async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    const { params } = await provider.interactionDetails(request, response);
    const form = new URLSearchParams(await text(request));
    const accountId = form.get("account") ?? "";
    if (!Object.hasOwn(accounts, accountId) || form.get("password") !== secret) {
      const notice = form.has("account") ? "That account or password is wrong." : "This is the demo's issuer.";
      return response.setHeader("content-type", "text/html; charset=utf-8").end(signInForm(notice));
    }
    const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
    grant.addOIDCScope("openid");
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  };
}

export async function startIssuer(accounts: Accounts): Promise<Issuer> {
  const server = createServer();
  const url = await serve(server);
  const secret = randomUUID();
  const provider = new Provider(url, await configuration(accounts, secret));
  const forPeople = signIn(provider, accounts, secret);
  const protocol = provider.callback();
  server.on("request", (request, response) => {
    const answered = (request.url === SIGN_IN_PATH ? forPeople : protocol)(request, response);
    answered.catch(() => response.writeHead(400).end("This sign-in has expired. Open the approval's link again."));
  });
  return {
    server,
    url,
    secret,
    async token(subject, audience) {
      const form = { grant_type: "client_credentials", client_id: subject, client_secret: secret, resource: audience };
      const reply = await fetch(`${url}/token`, { method: "POST", body: new URLSearchParams(form) });
      if (!reply.ok) throw new Error(`the issuer gave ${subject} no token: ${await reply.text()}`);
      return ((await reply.json()) as { access_token: string }).access_token;
    },
  };
}
