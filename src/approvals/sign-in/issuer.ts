// The authorization code flow, with PKCE, at the issuer that the config names.
import * as oauth from "oauth4webapi";
import { messageOf } from "../../base/errors.js";
import type { SignInConfig } from "../../config/config.js";
import { readSecret } from "../../config/secret.js";
import { publicAddress } from "../../routing/public-url.js";
import { ApprovalError } from "../approval.js";

const CALLBACK_PATH = "/approvals/callback";

const TIMEOUT_MS = 5000;
const METADATA_MS = 5 * 60_000;

/** What the browser must bring back from the issuer. */
export interface SignInAttempt {
  readonly state: string;
  readonly verifier: string;
}

export function newAttempt(): SignInAttempt {
  return { state: oauth.generateRandomState(), verifier: oauth.generateRandomCodeVerifier() };
}

export function signInSecretOf({ clientSecret }: SignInConfig): string {
  return readSecret(clientSecret, "approvals.signIn.clientSecret");
}

const callbackOf = ({ origin }: SignInConfig): string => publicAddress(origin, CALLBACK_PATH);

function withParameters(
  endpoint: string | undefined,
  parameters: Readonly<Record<string, string | undefined>>,
): string {
  const url = URL.parse(endpoint ?? "");
  if (!url) throw new ApprovalError(503, "issuer_unavailable", "The issuer names no address at which to sign in.");
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) url.searchParams.set(name, value);
  return url.href;
}

function failure(error: unknown): ApprovalError {
  const isRefusal = error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError;
  if (isRefusal)
    return new ApprovalError(401, "sign_in_failed", `The issuer refused the sign-in (${error.error.slice(0, 64)}).`);
  const cause =
    error instanceof oauth.WWWAuthenticateChallengeError ? "it refuses the client's secret" : messageOf(error);
  return new ApprovalError(503, "issuer_unavailable", `The sign-in failed at the issuer (${cause}). Try again.`);
}

export class Issuer {
  private known: { readonly metadata: oauth.AuthorizationServer; readonly until: number } | undefined;

  constructor(readonly name: string) {}

  /** `isFresh` makes an issuer that remembers its session ask who is signing in. */
  async signInUrl(client: SignInConfig, { state, verifier }: SignInAttempt, isFresh: boolean): Promise<string> {
    return withParameters((await this.metadata()).authorization_endpoint, {
      ...client.parameters,
      ...(isFresh && { prompt: "login" }),
      response_type: "code",
      client_id: client.clientId,
      redirect_uri: callbackOf(client),
      scope: client.scopes.join(" ") || undefined,
      state,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });
  }

  /** Undefined if the issuer has no way to end its own session. */
  async signOutUrl(client: SignInConfig): Promise<string | undefined> {
    const endpoint = (await this.metadata()).end_session_endpoint;
    return (
      endpoint && withParameters(endpoint, { client_id: client.clientId, post_logout_redirect_uri: callbackOf(client) })
    );
  }

  /** The access token for the code in `query`. */
  async redeem(client: SignInConfig, { state, verifier }: SignInAttempt, query: URLSearchParams): Promise<string> {
    const server = await this.metadata();
    const methods = server.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
    const authenticate = methods.includes("client_secret_basic") ? oauth.ClientSecretBasic : oauth.ClientSecretPost;
    const self = { client_id: client.clientId };
    try {
      const answer = oauth.validateAuthResponse(server, self, query, state);
      const options = { ...this.options(), additionalParameters: { ...client.parameters } };
      const proof = authenticate(signInSecretOf(client));
      const reply = await oauth.authorizationCodeGrantRequest(
        server,
        self,
        proof,
        answer,
        callbackOf(client),
        verifier,
        options,
      );
      return (await oauth.processAuthorizationCodeResponse(server, self, reply)).access_token;
    } catch (error) {
      throw failure(error);
    }
  }

  private options(): oauth.HttpRequestOptions<string, unknown> {
    return { signal: AbortSignal.timeout(TIMEOUT_MS), [oauth.allowInsecureRequests]: this.name.startsWith("http:") };
  }

  private async metadata(): Promise<oauth.AuthorizationServer> {
    if (this.known && Date.now() < this.known.until) return this.known.metadata;
    const url = new URL(this.name);
    try {
      const asOpenId = await oauth.discoveryRequest(url, this.options());
      const reply = asOpenId.ok
        ? asOpenId
        : await oauth.discoveryRequest(url, { ...this.options(), algorithm: "oauth2" });
      this.known = { metadata: await oauth.processDiscoveryResponse(url, reply), until: Date.now() + METADATA_MS };
      return this.known.metadata;
    } catch (error) {
      throw failure(error);
    }
  }
}
