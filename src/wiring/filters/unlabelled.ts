// Istio turns the label filter on by a route's name. A stale or hand-written route must not pass for lack of one.
import type { Config } from "../../config/config.js";
import { UNLABELLED_FILTER } from "../../contract/filters.js";
import { NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { type Claim, hostClaims, pathClaims } from "../../routing/addresses.js";
import { type Permission, type Principal, type RbacPolicy, typed } from "../envoy-api.js";
import { commented, type Message } from "../message.js";
import type { Filter } from "./filter.js";

function under(path: string): Permission {
  return {
    or_rules: { rules: [{ url_path: { path: { exact: path } } }, { url_path: { path: { prefix: `${path}/` } } }] },
  };
}

function onHost(host: string): Permission {
  const regex = `(?i)${host.replaceAll(".", "[.]")}[.]?(:[0-9]*)?`;
  return { header: { name: ":authority", string_match: { safe_regex: { regex } } } };
}

function within({ host, path }: Claim): Permission {
  return host === undefined ? under(path) : { and_rules: { rules: [onHost(host), under(path)] } };
}

function hasLabel(key: string): Principal {
  return { metadata: { filter: METADATA_NAMESPACE, path: [{ key }], value: { present_match: true } } };
}

/** The syntax tree of `xds.route_name.startsWith(prefix)`. */
function routeNameStartsWith(prefix: string): Message {
  const target = { select_expr: { operand: { ident_expr: { name: "xds" } }, field: "route_name" } };
  return { call_expr: { function: "startsWith", target, args: [{ const_expr: { string_value: prefix } }] } };
}

/** `routePrefixes` are how the names of the agents' and servers' HTTPRoutes in `namespace` begin. */
export function unlabelledFilter(config: Config, namespace: string, routePrefixes: readonly string[]): Filter {
  const principals = [{ not_id: { or_ids: { ids: Object.values(NAME_LABELS).map(hasLabel) } } }];
  const inScope = [...pathClaims(config), ...hostClaims(config)].map(within);
  const policies: Record<string, RbacPolicy> = { "not-labelled-by-waybill": { permissions: inScope, principals } };
  // A route from another config can have a path that this one does not know, so it is found by its name.
  for (const prefix of routePrefixes) {
    const condition = routeNameStartsWith(`${namespace}.${prefix}`);
    policies[`not-labelled-on-${prefix}route`] = { permissions: [{ any: true }], principals, condition };
  }
  return {
    http: commented("Denies an MCP or A2A request whose route does not call Waybill.", {
      name: UNLABELLED_FILTER,
      typed_config: typed("extensions.filters.http.rbac.v3.RBAC", { rules: { action: "DENY", policies } }),
    }),
  };
}
