// A stack whose config has `auth`, with an issuer that signs any claims for any audience.
import type { Request } from "./http.js";
import { type StackOptions, startStack } from "./stack.js";
import { GATEWAY, startSigner } from "./tokens.js";

export type Signer = Awaited<ReturnType<typeof startSigner>>;

/** Fills in `publicUrl`, `auth.issuer`, `auth.jwks` and free ports for the parts. The config's own keys win, `gate: false` too. */
export function withAuth(config, signer: Pick<Signer, "url">) {
  const parts = ["gate", "discovery", "approvals"].filter((part) => config[part] ?? part === "gate");
  return {
    shutdown: { delay: "0s" },
    publicUrl: GATEWAY,
    ...config,
    ...Object.fromEntries(parts.map((part) => [part, { listen: "127.0.0.1:0", ...config[part] }])),
    auth: { issuer: signer.url, jwks: `${signer.url}/jwks`, ...config.auth },
  };
}

export interface AccessStackOptions extends StackOptions {
  /** Waybill's config, given the recording backend and the issuer. It goes through `withAuth`. */
  config: (backend, signer?: Signer) => object;
}

export async function startAccessStack({ config, ...options }: AccessStackOptions) {
  const signer = await startSigner();
  const stack = await startStack({ ...options, config: (backend) => withAuth(config(backend, signer), signer) });

  /** Like `call`, with a token for these claims. Unless they have an `aud`, it is the URL of the path's first two segments. */
  async function callAs(claims: object, request: Request, protocol?: "http1" | "http2") {
    const bearer = await signer.bearer(request.path.split(/[/?]/, 3).join("/"), claims);
    return stack.call({ ...request, headers: { ...bearer, ...request.headers } }, protocol);
  }

  return { ...stack, signer, callAs };
}

export type AccessStack = Awaited<ReturnType<typeof startAccessStack>>;
