// What a backend is told of the address that was called, and what a client is told of the backend's.
import { withoutFinalSlash } from "../../base/paths.js";
import { type Config, targetsOf } from "../../config/config.js";
import { ADDRESS_FILTER } from "../../contract/filters.js";
import { METHOD_OVERRIDES } from "../../contract/processors.js";
import { publicPrefix } from "../../routing/public-url.js";
import type { Route } from "../../routing/routes.js";
import { type HttpFilter, typed } from "../envoy-api.js";
import { commented } from "../message.js";
import { type AddressContext, INWARD_SCRIPT, NO_BODY_SCRIPT, OUTWARD_SCRIPT } from "./address-script.js";
import type { Filter, HeaderChanges, Share } from "./filter.js";

const PER_ROUTE = "extensions.filters.http.lua.v3.LuaPerRoute";

/** With no default script it leaves other routes alone. */
export const ADDRESSES: HttpFilter = commented(
  "Adds the query of a backend's url, gives its redirects public paths, and keeps guarded replies private.",
  {
    name: ADDRESS_FILTER,
    typed_config: typed("extensions.filters.http.lua.v3.Lua", {
      clear_route_cache: false,
      source_codes: {
        "no-body": { inline_string: NO_BODY_SCRIPT },
        outward: { inline_string: OUTWARD_SCRIPT },
        "both-ways": { inline_string: `${OUTWARD_SCRIPT}\n${INWARD_SCRIPT}` },
      },
    }),
  },
);

/** A server that answers at every path must not take the GET of its OAuth document for anything else. */
const ONLY_A_DOCUMENT: HeaderChanges = {
  set: { accept: "application/json" },
  remove: ["authorization", "cookie", "mcp-session-id", "last-event-id", ...METHOD_OVERRIDES],
};

function contextOn({ publicUrl }: Config, { owner, backend, path, rewrite }: Route): AddressContext | undefined {
  if (!owner?.url || backend?.url !== owner.url || backend.grpc) return undefined;
  const { host, search } = owner.url;
  const query = search.slice(1) || undefined;
  if (rewrite === undefined) return { host, inner: "", outer: "", query };
  const mount = owner.paths.find((each) => each === withoutFinalSlash(path)) ?? owner.paths[0];
  return { host, inner: owner.basePath, outer: `${publicPrefix(publicUrl)}${mount}`, query };
}

function addressFilter(config: Config): Filter {
  return {
    http: ADDRESSES,
    onRoute(route) {
      if (route.isPlainGet) return typed(PER_ROUTE, { name: "no-body" });
      const context = contextOn(config, route);
      const name = context?.query ? "both-ways" : "outward";
      return context && typed(PER_ROUTE, { name, filter_context: { ...context, guarded: route.guard && true } });
    },
  };
}

/** Envoy reports its own listener's scheme. A backend that is told `http` redirects to https, or builds wrong links. */
function forwardedScheme({ publicUrl }: Config): Share {
  const isSecure = ({ backend }: Route): boolean =>
    backend !== undefined && [backend.url, publicUrl].some((url) => url?.protocol === "https:");
  return { headersOn: (route) => (isSecure(route) ? { set: { "x-forwarded-proto": "https" } } : undefined) };
}

export function addresses(config: Config): Share[] {
  if (!targetsOf(config).some(({ url }) => url)) return [];
  return [
    addressFilter(config),
    forwardedScheme(config),
    { headersOn: ({ isPlainGet }) => (isPlainGet ? ONLY_A_DOCUMENT : undefined) },
  ];
}
