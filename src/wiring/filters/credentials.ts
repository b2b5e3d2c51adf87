// What a backend gets to know its caller by: nothing, the caller's token, a fixed key, or an exchanged token.
// The route decides, after the gate, so a gate that holds another config cannot send a token anywhere else.
import { type Config, fullName, type Target, targetsOf } from "../../config/config.js";
import { tokenKey } from "../../identity/token-key.js";
import { destinationOf, isNotFound, type Route } from "../../routing/routes.js";
import type { Platform } from "../platform.js";
import type { ScriptContext } from "./credential-script.js";
import type { Share } from "./filter.js";

const AUTHORIZATION = "authorization";

function contextOf(target: Target): ScriptContext | undefined {
  const { credential } = target;
  if (!credential) return undefined;
  const name = fullName(target);
  if (credential.kind === "exchange") {
    return { name, header: AUTHORIZATION, prefix: "Bearer ", token: tokenKey(target, credential) };
  }
  const { header, prefix, secret } = credential;
  return { name, header, prefix, ...("value" in secret ? { token: tokenKey(target, credential) } : secret) };
}

/** Approvals verify the token themselves. A credential in that header has replaced the token by now. */
function keepsAuthorization(route: Route): boolean {
  if (route.part === "approvals" || isNotFound(route)) return true;
  const destination = destinationOf(route);
  return destination !== undefined && (destination.forwardToken || contextOf(destination)?.header === AUTHORIZATION);
}

export function withoutCallersToken({ auth }: Config): Share | undefined {
  return auth && { headersOn: (route) => (keepsAuthorization(route) ? undefined : { remove: [AUTHORIZATION] }) };
}

export function credentialFilter(config: Config, { placement }: Platform): Share | undefined {
  const keepingToken = config.auth && targetsOf(config).filter(({ forwardToken }) => forwardToken);
  return placement.addCredentials(config, { contextOf, keepingToken });
}
