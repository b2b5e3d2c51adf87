// Stands in for Istio: builds a bare gateway, and applies the EnvoyFilters' patches to it.
import { parseAllDocuments } from "yaml";
import { backendCluster } from "../../src/wiring/envoy/clusters.js";
import { startEnvoy } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { socketAddress } from "../support/stack.js";

const ROUTER = {
  name: "envoy.filters.http.router",
  typed_config: { "@type": "type.googleapis.com/envoy.extensions.filters.http.router.v3.Router" },
};

const merge = (into, from) => {
  for (const [key, value] of Object.entries(from))
    into[key] = into[key]?.constructor === Object ? merge(into[key], value) : value;
  return into;
};

const clusterAt = (port) => `outbound|${port}||${port < 9000 ? "backend" : "waybill"}.edge.svc.cluster.local`;

function routesOf({ metadata, spec }) {
  return spec.rules.map(({ matches: [{ path }], filters, backendRefs }, position) => ({
    name: `${metadata.namespace}.${metadata.name}.${position}`,
    match: path.value === "/" ? { path: "/" } : { path_separated_prefix: path.value },
    ...(backendRefs
      ? {
          route: {
            cluster: clusterAt(backendRefs[0].port),
            prefix_rewrite: filters?.[0].urlRewrite.path?.replacePrefixMatch,
          },
        }
      : { direct_response: { status: 500 } }),
  }));
}

/** In place of the cluster's DNS. */
function onLoopback({ name, load_assignment }, addresses) {
  const port = load_assignment.endpoints[0].lb_endpoints[0].endpoint.address.socket_address.port_value;
  return backendCluster({ cluster: name, url: new URL(`http://${addresses[port]}`) }, "");
}

function gatewayOf(patches, resources, addresses, own) {
  const ownRoute = (prefix) => ({ match: { prefix }, route: { cluster: clusterAt(8080) } });
  const routes = [
    ownRoute("/a2a/stale"),
    ...resources.filter(({ kind }) => kind === "HTTPRoute").flatMap(routesOf),
    ownRoute("/"),
  ];
  const manager = {
    stat_prefix: "gateway",
    upgrade_configs: [{ upgrade_type: "websocket" }],
    http_filters: [...own, ROUTER],
    route_config: { virtual_hosts: [{ name: "all", domains: ["*"], routes }] },
  };
  const filter = { name: "manager", typed_config: manager };
  const address = socketAddress("http://127.0.0.1:0");
  const listener = { name: "gateway", address, filter_chains: [{ filters: [filter] }] };
  const added = [];
  const apply = {
    "CLUSTER ADD": (value) => added.push(onLoopback(value, addresses)),
    "HTTP_FILTER INSERT_FIRST": (value) => manager.http_filters.unshift(value),
    "HTTP_FILTER INSERT_BEFORE": (value, { listener: { filterChain } }) => {
      const position = manager.http_filters.findIndex(({ name }) => name === filterChain.filter.subFilter.name);
      if (position >= 0) manager.http_filters.splice(position, 0, value);
    },
    "LISTENER MERGE": (value) => merge(listener, value),
    "NETWORK_FILTER MERGE": (value) => merge(filter, value),
    "HTTP_ROUTE MERGE": (value, { routeConfiguration: { vhost } }) =>
      merge(routes.find(({ name }) => name === vhost.route.name) ?? {}, value),
  };
  for (const { applyTo, match, patch } of patches) {
    apply[`${applyTo} ${patch.operation}`](patch.value, match);
  }
  const clusters = Object.entries(addresses).map(([port, at]) =>
    backendCluster(
      { cluster: clusterAt(port), url: new URL(`http://${at}`), grpc: ["9002", "9004"].includes(port) },
      "",
    ),
  );
  return { admin: { address }, static_resources: { listeners: [listener], clusters: [...clusters, ...added] } };
}

async function resourcesFor(config: string) {
  const flags = ["--for", "istio", "--namespace", "edge", "--hostname", "agents.example"];
  const { stdout } = await waybill(["envoy-config", "--config", config, ...flags]);
  return parseAllDocuments(stdout).map((each) => each.toJS());
}

/**
 * `addresses` has the HOST:PORT behind each Service port. `own` are the filters that Istio's policies would add.
 * `routesConfig` gives the HTTPRoutes, for a gateway whose EnvoyFilters come from another config.
 */
export async function startIstioGateway(config: string, addresses, own = [], routesConfig = config) {
  const [patching, resources] = await Promise.all([config, routesConfig].map(resourcesFor));
  const patches = patching.flatMap(({ spec }) => spec.configPatches ?? []);
  return startEnvoy(JSON.stringify(gatewayOf(patches, resources, addresses, own)));
}
