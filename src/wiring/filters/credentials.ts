// What a backend gets to know its caller by: nothing, the caller's token, a fixed key, or an exchanged token.
// The route decides, after the gate, so a gate that holds another config cannot send a token anywhere else.
import { type Config, fullName, type Target, targetsOf } from "../../config/config.js";
import type { Credential } from "../../config/policy.js";
import { CREDENTIAL_FILTER } from "../../contract/filters.js";
import { tokenKey } from "../../identity/token-key.js";
import { isNotFound, type Route } from "../../routing/routes.js";
import { typed } from "../envoy-api.js";
import { commented } from "../message.js";
import { CREDENTIAL_SCRIPT, type ScriptContext, scriptByLabel } from "./credential-script.js";
import type { Filter, Platform, Share } from "./filter.js";

const AUTHORIZATION = "authorization";
const SCRIPT_NAME = "credential";
const LUA = "extensions.filters.http.lua.v3.Lua";

/** The agent or server to which the route leads. A card's address may be anyone's, so its route leads to none. */
function receiverOf({ owner, backend }: Route): Target | undefined {
  return backend && backend.url !== owner?.card ? owner : undefined;
}

function contextOf(target: Target, credential: Credential): ScriptContext {
  const name = fullName(target);
  if (credential.kind === "exchange") {
    return { name, header: AUTHORIZATION, prefix: "Bearer ", token: tokenKey(target, credential) };
  }
  const { header, prefix, secret } = credential;
  return { name, header, prefix, ...("value" in secret ? { token: tokenKey(target, credential) } : secret) };
}

function contextOn(route: Route): ScriptContext | undefined {
  const target = receiverOf(route);
  return target?.credential && contextOf(target, target.credential);
}

/** Approvals verify the token themselves. A credential in that header has replaced the token by now. */
function keepsAuthorization(route: Route): boolean {
  if (route.part === "approvals" || isNotFound(route)) return true;
  return receiverOf(route)?.forwardToken === true || contextOn(route)?.header === AUTHORIZATION;
}

const withoutCallersToken: Share = {
  headersOn: (route) => (keepsAuthorization(route) ? undefined : { remove: [AUTHORIZATION] }),
};

/**
 * With no default script it leaves other routes alone. It is never disabled, since Envoy decides that by the first
 * route that it picks, and a later filter may pick another.
 */
export const CREDENTIALS: Filter = {
  http: commented("Adds each route's key or token. It is last, so that no other filter sees one.", {
    name: CREDENTIAL_FILTER,
    typed_config: typed(LUA, {
      clear_route_cache: false,
      source_codes: { [SCRIPT_NAME]: { inline_string: CREDENTIAL_SCRIPT } },
    }),
  }),
  onRoute(route) {
    const context = contextOn(route);
    return (
      context && typed("extensions.filters.http.lua.v3.LuaPerRoute", { name: SCRIPT_NAME, filter_context: context })
    );
  },
};

/** It also removes the caller's token, since a route that counts on a credential to replace it may be from another config. */
function credentialsByLabel(config: Config): Filter {
  const targets = targetsOf(config);
  const contexts = targets.flatMap((target) => (target.credential ? contextOf(target, target.credential) : []));
  const keepingToken = config.auth && targets.filter(({ forwardToken }) => forwardToken).map(fullName);
  const default_source_code = { inline_string: scriptByLabel(contexts, keepingToken) };
  return {
    http: { name: CREDENTIAL_FILTER, typed_config: typed(LUA, { clear_route_cache: false, default_source_code }) },
    // A request for a card has the agent's label too.
    headersOn(route) {
      const { owner } = route;
      if (!owner?.credential || receiverOf(route) || isNotFound(route)) return undefined;
      return { remove: [contextOf(owner, owner.credential).header] };
    },
  };
}

export function credentials(config: Config, { sharesListener }: Platform): Share[] {
  const shares: Share[] = config.auth ? [withoutCallersToken] : [];
  const hasCredentials = targetsOf(config).some(({ credential }) => credential);
  if (sharesListener && (config.auth || hasCredentials)) shares.push(credentialsByLabel(config));
  else if (hasCredentials) shares.push(CREDENTIALS);
  return shares;
}
