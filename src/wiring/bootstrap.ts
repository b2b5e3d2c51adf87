import type { YAMLMap, YAMLSeq } from "yaml";
import type { Address } from "../base/address.js";
import type { Config, PartKey } from "../config/config.js";
import { partCluster, WAYBILL_CLUSTER } from "../contract/clusters.js";
import { bufferLimit, REQUESTS_PER_CONNECTION } from "../contract/limits.js";
import { backendCluster, cluster, envoyAddress, processorCluster } from "./clusters.js";
import { bypass, gateFilter, labelFilter, stripFilter } from "./filters.js";
import { nameFilter } from "./name-check.js";
import { ACCESS_LOG_RECIPE, GATE_LOG_RECIPE, LAST_ROUTE, readRecipe, splice } from "./recipe.js";
import { envoyRoute, pathRoutes, type Route, sitesOf } from "./routes.js";
import { typeUrl } from "./settings.js";
import { commented, nodeOf, parseMap, render } from "./yaml-tree.js";

export interface BootstrapOptions {
  /** Where Envoy serves clients. */
  readonly listener: Address;
  readonly envoyAdmin: Address;
  /** Where Envoy finds each replica of the label stage. */
  readonly waybill: readonly Address[];
  /** The same for each part that the config has. */
  readonly parts: ReadonlyMap<PartKey, readonly Address[]>;
  /** The authorities that https backends are checked against, as a path on Envoy's machine. */
  readonly caFile: string;
  /** Recipe files. */
  readonly with: readonly string[];
}

const HEADER = "Envoy 1.36 or later in front of MCP servers and A2A agents. Written by `waybill envoy-config`.";

function listenerFor(config: Config, address: Address): YAMLMap {
  return parseMap(`
name: agents
address: ${JSON.stringify(envoyAddress(address))}
# The body limit for HTTP/1 clients. It is a little above maxBodyBytes, so that Waybill's 413 is the one they get.
per_connection_buffer_limit_bytes: ${bufferLimit(config.maxBodyBytes)}
`);
}

function managerFor(config: Config): YAMLMap {
  return parseMap(`
"@type": ${typeUrl("extensions.filters.network.http_connection_manager.v3.HttpConnectionManager")}
stat_prefix: agents
# Clients may not steer Envoy with x-envoy-* headers, such as those that retry a call.
use_remote_address: true
# The body limit for HTTP/2 clients.
http2_protocol_options: { initial_stream_window_size: ${bufferLimit(config.maxBodyBytes)} }
# Bodies are buffered, so an upload may not take for ever.
request_timeout: 300s
`);
}

function lastRoute(config: Config): YAMLMap {
  return commented(
    "Your other routes go here. With this typed_per_filter_config they never buffer, and outlive Waybill.",
    {
      name: LAST_ROUTE,
      match: { prefix: "/" },
      direct_response: { status: 404 },
      typed_per_filter_config: bypass(config),
    },
  );
}

function virtualHost(
  config: Config,
  name: string,
  domains: readonly string[],
  routes: readonly Route[],
  open: boolean,
): YAMLMap {
  const host = nodeOf({
    name,
    domains,
    routes: [...routes.map((route) => envoyRoute(config, route)), ...(open ? [lastRoute(config)] : [])],
  });
  const comment = " A timeout of 0s lets streams live. Each protocol's prefix ends in a labelled 404.";
  if (domains.includes("*")) (host.get("routes") as YAMLSeq).commentBefore = comment;
  return host;
}

/** A whole Envoy config. */
export function bootstrapFor(config: Config, options: BootstrapOptions): string {
  const shared = pathRoutes(config);
  const sites = sitesOf(config);
  const virtualHosts = [
    ...sites.map(({ name, hosts, routes, fallsThrough }) => {
      const domains = hosts.flatMap((host) => [host, `${host}.`, `${host}:*`, `${host}.:*`]);
      return virtualHost(config, name, domains, fallsThrough ? [...routes, ...shared] : routes, fallsThrough);
    }),
    virtualHost(config, "agents", ["*"], shared, true),
  ];
  const backends = new Map(
    [...shared, ...sites.flatMap(({ routes }) => routes)].flatMap(({ backend }) =>
      backend ? [[backend.cluster, backend]] : [],
    ),
  );
  const clusters = [
    commented(
      `Node drops a connection after about 1000 stream resets, so Envoy renews each after ${REQUESTS_PER_CONNECTION} requests.`,
      processorCluster(WAYBILL_CLUSTER, options.waybill),
    ),
    ...[...options.parts].map(([part, replicas]) =>
      (part === "gate" ? processorCluster : cluster)(partCluster(part), replicas),
    ),
    ...[...backends.values()].map((backend) => backendCluster(backend, options.caFile)),
  ];

  const manager = managerFor(config);
  const router = { name: "router", typed_config: { "@type": typeUrl("extensions.filters.http.router.v3.Router") } };
  const filters = [
    parseMap(labelFilter(WAYBILL_CLUSTER)),
    parseMap(stripFilter(config)),
    nameFilter(),
    ...(config.gate ? [parseMap(gateFilter(partCluster("gate")))] : []),
    router,
  ];
  manager.items.push(...nodeOf({ http_filters: filters, route_config: { virtual_hosts: virtualHosts } }).items);
  const filterChain = nodeOf({
    filters: [{ name: "envoy.filters.network.http_connection_manager", typed_config: manager }],
  });
  const listener = listenerFor(config, options.listener);
  listener.items.push(...nodeOf({ filter_chains: [filterChain] }).items);
  const bootstrap = nodeOf({
    admin: { address: envoyAddress(options.envoyAdmin) },
    static_resources: { listeners: [listener], clusters },
  });

  const clusterList = bootstrap.getIn(["static_resources", "clusters"]) as YAMLSeq;
  const slots = {
    bootstrap,
    listener,
    filterChain,
    manager,
    virtualHosts,
    clusters: clusterList,
    bypass: bypass(config),
  };
  for (const file of [ACCESS_LOG_RECIPE, ...(config.gate ? [GATE_LOG_RECIPE] : []), ...options.with])
    splice(slots, readRecipe(file));
  return render(bootstrap, HEADER);
}
