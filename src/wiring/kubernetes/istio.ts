import type { YAMLMap } from "yaml";
import type { Config } from "../../config/config.js";
import { labelFilter, stripFilter } from "../filters.js";
import {
  bufferLimit,
  LABEL_FILTER,
  REQUESTS_PER_CONNECTION,
  STREAM_IDLE_TIMEOUT,
  STRIP_FILTER,
  typeUrl,
} from "../settings.js";
import { commented, parseMap } from "../yaml-tree.js";
import { accessLog } from "./access-log.js";
import type { Outside, Reference } from "./backends.js";
import { httpRoute, isNotFound, type RouteGroup, routeGroups } from "./http-routes.js";
import { gatewayRef, type Installation, manifests, type Resource } from "./resource.js";
import { unlabelledFilter } from "./unlabelled-filter.js";

const NETWORKING = "networking.istio.io";
const MANAGER = { filterChain: { filter: { name: "envoy.filters.network.http_connection_manager" } } };

function patch(applyTo: string, match: object, operation: string, value: object): object {
  return { applyTo, match: { context: "GATEWAY", ...match }, patch: { operation, value } };
}

function destinationRule(why: string, name: string, host: string, trafficPolicy: object): Resource {
  const spec = { host, exportTo: ["."], trafficPolicy };
  return { why, apiVersion: `${NETWORKING}/v1`, kind: "DestinationRule", name, spec };
}

/** Under a host name of our own, so that nothing changes for other clients of the real one. */
function outside({ name, host, port, tls, grpc }: Outside): Reference {
  const alias = `${name}.waybill.internal`;
  const ports = [{ number: port, name: "backend", protocol: grpc ? "GRPC" : "HTTP" }];
  const spec = { hosts: [alias], exportTo: ["."], ports, resolution: "DNS", endpoints: [{ address: host }] };
  const entry = { why: "A backend that is no plain Service.", apiVersion: `${NETWORKING}/v1`, kind: "ServiceEntry" };
  const policy = { tls: { mode: "SIMPLE", sni: host, subjectAltNames: [host] } };
  const secured = tls ? [destinationRule("Checked against the system's authorities.", name, alias, policy)] : [];
  return {
    ref: { group: NETWORKING, kind: "Hostname", name: alias, port },
    needs: [{ ...entry, name, spec }, ...secured],
  };
}

function filterPatches(config: Config, cluster: string, authority: string): object[] {
  const label = parseMap(labelFilter(cluster, authority));
  label.set("disabled", true);
  const strip = parseMap(stripFilter(config));
  strip.delete("disabled");
  // Each goes in front of the last, and all in front of Istio's own filters, which then see only our labels.
  const filters = [unlabelledFilter(config), strip, label];
  return filters.map((filter) => patch("HTTP_FILTER", { listener: MANAGER }, "INSERT_FIRST", filter));
}

function listenerPatches(config: Config): YAMLMap[] {
  const manager = {
    "@type": typeUrl("extensions.filters.network.http_connection_manager.v3.HttpConnectionManager"),
    http2_protocol_options: { initial_stream_window_size: bufferLimit(config) },
    access_log: [accessLog("payload")],
  };
  return [
    commented(
      "The body limit for HTTP/1 clients, a little above maxBodyBytes.",
      patch("LISTENER", {}, "MERGE", { per_connection_buffer_limit_bytes: bufferLimit(config) }),
    ),
    commented(
      "The body limit for HTTP/2 clients, and the access log.",
      patch("NETWORK_FILTER", { listener: MANAGER }, "MERGE", { typed_config: manager }),
    ),
  ];
}

/** Istio names a route after its HTTPRoute and the position of its rule. */
function routePatches({ name, routes }: RouteGroup, namespace: string): object[] {
  const typed_per_filter_config = {
    [LABEL_FILTER]: { "@type": typeUrl("extensions.filters.http.ext_proc.v3.ExtProcPerRoute"), overrides: {} },
    [STRIP_FILTER]: { "@type": typeUrl("config.route.v3.FilterConfig"), disabled: true },
  };
  return routes.map((route, position) => {
    const match = { routeConfiguration: { vhost: { route: { name: `${namespace}.${name}.${position}` } } } };
    // Left alone, Istio answers a rule that has no backend with 500, and never ends a silent stream.
    const action = isNotFound(route)
      ? { direct_response: { status: 404 } }
      : { route: { idle_timeout: STREAM_IDLE_TIMEOUT } };
    return patch("HTTP_ROUTE", match, "MERGE", { typed_per_filter_config, ...action });
  });
}

export function istioFor(config: Config, installation: Installation): string {
  const { gateway, namespace, waybill } = installation;
  const name = `${gateway}-waybill`;
  const host = `${waybill.name}.${waybill.namespace}.svc.cluster.local`;
  const groups = routeGroups(config, installation);
  const configPatches = [
    ...filterPatches(config, `outbound|${waybill.port}||${host}`, host),
    ...listenerPatches(config),
    ...groups.flatMap((group) => routePatches(group, namespace)),
  ];
  return manifests(installation, [
    {
      why: "Calls Waybill on the routes below, and strips forged labels on every other route of the Gateway.",
      apiVersion: `${NETWORKING}/v1alpha3`,
      kind: "EnvoyFilter",
      name,
      spec: { targetRefs: [gatewayRef(installation)], configPatches },
    },
    destinationRule("Node drops a connection after about 1000 stream resets.", name, host, {
      connectionPool: { http: { maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
    }),
    ...groups.flatMap((group) => httpRoute(config, installation, group, { outside })),
  ]);
}
