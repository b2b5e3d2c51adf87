// What a backend gets to know its caller by: nothing, the caller's token, a fixed key, or an exchanged token.
// The route decides, after the gate, so a gate that holds another config cannot send a token anywhere else.
import { type Config, type Target, targetsOf } from "../../config/config.js";
import type { Credential } from "../../config/policy.js";
import { CREDENTIAL_FILTER } from "../../contract/filters.js";
import { tokenKey } from "../../identity/token-key.js";
import { isNotFound, type Route } from "../../routing/routes.js";
import { typed } from "../envoy-api.js";
import { commented } from "../message.js";
import { CREDENTIAL_SCRIPT, type ScriptContext } from "./credential-script.js";
import type { Filter, Share } from "./filter.js";

const AUTHORIZATION = "authorization";
const SCRIPT_NAME = "credential";

/** The agent or server to which the route leads. A card's address may be anyone's, so its route leads to none. */
function receiverOf({ owner, backend }: Route): Target | undefined {
  return backend && backend.url !== owner?.card ? owner : undefined;
}

function contextOf(target: Target, credential: Credential): ScriptContext {
  const name = `${target.protocol}.${target.name}`;
  if (credential.kind === "exchange") {
    return { name, header: AUTHORIZATION, prefix: "Bearer ", token: tokenKey(target, credential) };
  }
  return { name, header: credential.header, prefix: credential.prefix, ...credential.secret };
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
    typed_config: typed("extensions.filters.http.lua.v3.Lua", {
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

export function credentials(config: Config): Share[] {
  const shares: Share[] = [];
  if (config.auth) shares.push(withoutCallersToken);
  if (targetsOf(config).some(({ credential }) => credential)) shares.push(CREDENTIALS);
  return shares;
}
