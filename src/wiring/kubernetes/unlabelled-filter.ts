import type { Config } from "../../config/config.js";
import { METADATA_NAMESPACE } from "../../config/names.js";
import { typeUrl } from "../settings.js";
import { commented } from "../yaml-tree.js";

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

/** Istio turns the label filter on by a route's name. A stale or hand-written route must not pass for lack of one. */
export function unlabelledFilter({ mounts, hosts }: Config): object {
  const onHosts = [...hosts].map(([host, { protocol, basePath }]) => ({
    and_rules: { rules: [onHost(host), under(protocol === "mcp" ? basePath : "")] },
  }));
  const unlabelled = {
    permissions: [...[...mounts.values()].map(({ path }) => under(path)), ...onHosts],
    principals: [{ not_id: { or_ids: { ids: [hasLabel("a2a_agent"), hasLabel("mcp_servername")] } } }],
  };
  return commented("Denies an MCP or A2A request whose route does not call Waybill.", {
    name: "waybill.unlabelled",
    typed_config: {
      "@type": typeUrl("extensions.filters.http.rbac.v3.RBAC"),
      rules: { action: "DENY", policies: { "not-labelled-by-waybill": unlabelled } },
    },
  });
}
