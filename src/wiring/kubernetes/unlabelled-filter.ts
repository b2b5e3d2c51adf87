import type { Config } from "../../config/config.js";
import { NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { typeUrl } from "../settings.js";
import { commented } from "../yaml-tree.js";
import { ownedRoutePrefixes } from "./http-routes.js";
import type { Installation } from "./resource.js";

function under(path: string): object {
  return {
    or_rules: { rules: [{ exact: path }, { prefix: `${path}/` }].map((each) => ({ url_path: { path: each } })) },
  };
}

function onHost(host: string): object {
  const regex = `(?i)${host.replaceAll(".", "[.]")}[.]?(:[0-9]*)?`;
  return { header: { name: ":authority", string_match: { safe_regex: { regex } } } };
}

function hasLabel(key: string): object {
  return { metadata: { filter: METADATA_NAMESPACE, path: [{ key }], value: { present_match: true } } };
}

/** The syntax tree of `xds.route_name.startsWith(prefix)`. */
function routeNameStartsWith(prefix: string): object {
  const target = { select_expr: { operand: { ident_expr: { name: "xds" } }, field: "route_name" } };
  return { call_expr: { function: "startsWith", target, args: [{ const_expr: { string_value: prefix } }] } };
}

/** Istio turns the label filter on by a route's name. A stale or hand-written route must not pass for lack of one. */
export function unlabelledFilter({ mounts, hosts }: Config, installation: Installation): object {
  const onHosts = [...hosts].map(([host, { protocol, basePath }]) => ({
    and_rules: { rules: [onHost(host), under(protocol === "mcp" ? basePath : "")] },
  }));
  const principals = [{ not_id: { or_ids: { ids: Object.values(NAME_LABELS).map(hasLabel) } } }];
  const unlabelled = {
    permissions: [...[...mounts.values()].map(({ path }) => under(path)), ...onHosts],
    principals,
  };
  // A route from another config can have a path that this one does not know, so it is found by its name.
  const unpatched = ownedRoutePrefixes(installation).map((prefix) => {
    const condition = routeNameStartsWith(`${installation.namespace}.${prefix}`);
    return [`not-labelled-on-${prefix}route`, { permissions: [{ any: true }], principals, condition }];
  });
  return commented("Denies an MCP or A2A request whose route does not call Waybill.", {
    name: "waybill.unlabelled",
    typed_config: {
      "@type": typeUrl("extensions.filters.http.rbac.v3.RBAC"),
      rules: { action: "DENY", policies: { "not-labelled-by-waybill": unlabelled, ...Object.fromEntries(unpatched) } },
    },
  });
}
