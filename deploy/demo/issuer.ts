// A real OAuth issuer, on oidc-provider. Each token is short-lived and names one audience.
import { randomUUID } from "node:crypto";
import { createServer, type Server } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider, { type Configuration } from "oidc-provider";
import { serve } from "./processes.js";

const TOKEN_SECONDS = 600;

/** The claims of each account, by its subject. */
export type Accounts = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

export interface Issuer {
  readonly server: Server;
  readonly url: string;
  /** The client secret of every account. */
  readonly secret: string;
  token(subject: string, audience: string): Promise<string>;
}

async function configuration(accounts: Accounts, secret: string): Promise<Configuration> {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [randomUUID()] },
    clients: Object.keys(accounts).map((subject) => ({
      client_id: subject,
      client_secret: secret,
      grant_types: ["client_credentials"],
      response_types: [],
    })),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
      },
    },
    extraTokenClaims: (_, token) => accounts[token.clientId ?? ""],
    ttl: { ClientCredentials: TOKEN_SECONDS },
  };
}

export async function startIssuer(accounts: Accounts): Promise<Issuer> {
  const server = createServer();
  const url = await serve(server);
  const secret = randomUUID();
  server.on("request", new Provider(url, await configuration(accounts, secret)).callback());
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
