// A control plane turns the label filter on route by route. A stale or hand-written route, or one on which another
// policy has displaced ours, must not pass for lack of it.

import { isUnder } from "../../base/paths.js";
import type { Config } from "../../config/config.js";
import { UNLABELLED_FILTER } from "../../contract/filters.js";
import { NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { type Claim, hostClaims, pathClaims } from "../../routing/addresses.js";
import { METADATA_PATH } from "../../routing/resources.js";
import { attribute, method } from "../cel-tree.js";
import { type Permission, type Principal, type RbacPolicy, typed } from "../envoy-api.js";
import { hostPattern } from "../matchers.js";
import { commented } from "../message.js";
import type { Filter } from "./filter.js";

const anyOf = (rules: readonly Permission[]): Permission => ({ or_rules: { rules } });
const allOf = (...rules: readonly Permission[]): Permission => ({ and_rules: { rules } });

function under(path: string): Permission {
  return anyOf([{ url_path: { path: { exact: path } } }, { url_path: { path: { prefix: `${path}/` } } }]);
}

function onHost(host: string): Permission {
  return { header: { name: ":authority", string_match: { safe_regex: { regex: hostPattern([host]) } } } };
}

/** The requests that are MCP or A2A by their address. With no `hostnames`, paths are published on every host. */
export function inScope(config: Config, hostnames: readonly string[]): Permission {
  const claims = pathClaims(config);
  const isBelowPrefix = ({ target, path }: Claim): boolean =>
    target !== undefined && isUnder(path, config[target.protocol].prefix) && path !== config[target.protocol].prefix;
  const paths = anyOf(claims.filter((claim) => !isBelowPrefix(claim)).map(({ path }) => under(path)));
  const claimed = anyOf([
    hostnames.length > 0 ? allOf(anyOf(hostnames.map(onHost)), paths) : paths,
    ...hostClaims(config).map(({ host = "", path }) => allOf(onHost(host), under(path))),
  ]);
  // A server that owns the whole of its host still has its OAuth document there.
  return config.auth ? allOf(claimed, { not_rule: under(METADATA_PATH) }) : claimed;
}

function hasLabel(key: string): Principal {
  return { metadata: { filter: METADATA_NAMESPACE, path: [{ key }], value: { present_match: true } } };
}

/**
 * `routePrefixes` are how the names of the agents' and servers' HTTPRoutes begin, and `routeName` gives the start of
 * Envoy's name for such a route. `scope` adds requests on any other route.
 */
export function unlabelledFilter(
  routePrefixes: readonly string[],
  routeName: (prefix: string) => string,
  scope?: Permission,
): Filter {
  const principals = [{ not_id: { or_ids: { ids: Object.values(NAME_LABELS).map(hasLabel) } } }];
  const policies: Record<string, RbacPolicy> = {};
  if (scope) policies["not-labelled-by-waybill"] = { permissions: [scope], principals };
  // A route from another config can have a path that this one does not know, so it is found by its name.
  for (const prefix of routePrefixes) {
    const condition = method(attribute("xds", "route_name"), "startsWith", routeName(prefix));
    policies[`not-labelled-on-${prefix}route`] = { permissions: [{ any: true }], principals, condition };
  }
  return {
    http: commented("Denies an MCP or A2A request whose route does not call Waybill.", {
      name: UNLABELLED_FILTER,
      typed_config: typed("extensions.filters.http.rbac.v3.RBAC", { rules: { action: "DENY", policies } }),
    }),
  };
}
