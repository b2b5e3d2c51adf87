import type { YAMLMap } from "yaml";
import type { Config } from "../../config/config.js";
import { GATE_FILTER, LABEL_FILTER, STRIP_FILTER } from "../../contract/filters.js";
import { bufferLimit, REQUESTS_PER_CONNECTION, STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { gateFilter, labelFilter, stripFilter } from "../filters.js";
import { nameCheck, nameFilter } from "../name-check.js";
import { typeUrl } from "../settings.js";
import { commented, parseMap } from "../yaml-tree.js";
import { accessLog } from "./access-log.js";
import { type Outside, partService, type Reference } from "./backends.js";
import { httpRoute, isNotFound, type RouteGroup, routeGroups } from "./http-routes.js";
import { gatewayRef, type Installation, manifests, type Resource, ROUTER_FILTER, type Service } from "./resource.js";
import { unlabelledFilter } from "./unlabelled-filter.js";

const NETWORKING = "networking.istio.io";
const MANAGER_FILTER = { name: "envoy.filters.network.http_connection_manager" };
const MANAGER = { filterChain: { filter: MANAGER_FILTER } };
const ROUTER = { filterChain: { filter: { ...MANAGER_FILTER, subFilter: { name: ROUTER_FILTER } } } };

const hostOf = ({ name, namespace }: Service): string => `${name}.${namespace}.svc.cluster.local`;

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

/** Off, until a route turns it on. */
function processor(filter: typeof labelFilter, service: Service): YAMLMap {
  const node = parseMap(filter(`outbound|${service.port}||${hostOf(service)}`, hostOf(service)));
  node.set("disabled", true);
  return node;
}

function filterPatches(config: Config, installation: Installation): object[] {
  const strip = parseMap(stripFilter(config));
  strip.delete("disabled");
  // Each goes in front of the last, and all in front of Istio's own filters, which then see only our labels.
  const filters = [unlabelledFilter(config, installation), strip, processor(labelFilter, installation.waybill)];
  const gate = config.gate ? [processor(gateFilter, partService("gate", config, installation))] : [];
  return [
    ...filters.map((filter) => patch("HTTP_FILTER", { listener: MANAGER }, "INSERT_FIRST", filter)),
    ...[nameFilter(), ...gate].map((filter) => patch("HTTP_FILTER", { listener: ROUTER }, "INSERT_BEFORE", filter)),
  ];
}

function listenerPatches(config: Config): YAMLMap[] {
  const manager = {
    "@type": typeUrl("extensions.filters.network.http_connection_manager.v3.HttpConnectionManager"),
    http2_protocol_options: { initial_stream_window_size: bufferLimit(config.maxBodyBytes) },
    access_log: [accessLog(config, "payload")],
  };
  return [
    commented(
      "The body limit for HTTP/1 clients, a little above maxBodyBytes.",
      patch("LISTENER", {}, "MERGE", { per_connection_buffer_limit_bytes: bufferLimit(config.maxBodyBytes) }),
    ),
    commented(
      "The body limit for HTTP/2 clients, and the access log.",
      patch("NETWORK_FILTER", { listener: MANAGER }, "MERGE", { typed_config: manager }),
    ),
  ];
}

/**
 * Istio names a route after its HTTPRoute and the position of its rule. An HTTPRoute has one owner, and every rule that
 * forwards gets its check, so a patch that meets an older or newer HTTPRoute still holds the right name.
 */
function routePatches({ gate }: Config, { name, routes }: RouteGroup, namespace: string): object[] {
  const on = { "@type": typeUrl("extensions.filters.http.ext_proc.v3.ExtProcPerRoute"), overrides: {} };
  const owner = routes.find((route) => route.owner)?.owner;
  const filters = {
    [LABEL_FILTER]: on,
    ...(gate && { [GATE_FILTER]: on }),
    [STRIP_FILTER]: { "@type": typeUrl("config.route.v3.FilterConfig"), disabled: true },
  };
  const checked = { ...filters, ...(owner && nameCheck(owner)) };
  return routes.flatMap((route, position) => {
    if (route.outOfScope) return [];
    const match = { routeConfiguration: { vhost: { route: { name: `${namespace}.${name}.${position}` } } } };
    // Left alone, Istio answers a rule that has no backend with 500, and never ends a silent stream.
    const value = isNotFound(route)
      ? { typed_per_filter_config: filters, direct_response: { status: 404 } }
      : { typed_per_filter_config: checked, route: { idle_timeout: STREAM_IDLE_TIMEOUT } };
    return patch("HTTP_ROUTE", match, "MERGE", value);
  });
}

export function istioFor(config: Config, installation: Installation): string {
  const { gateway, namespace, waybill } = installation;
  const name = `${gateway}-waybill`;
  const groups = routeGroups(config, installation);
  const configPatches = [
    ...filterPatches(config, installation),
    ...listenerPatches(config),
    ...groups.flatMap((group) => routePatches(config, group, namespace)),
  ];
  return manifests(installation, [
    {
      why: "Calls Waybill on the routes below, and strips forged labels on every other route of the Gateway.",
      apiVersion: `${NETWORKING}/v1alpha3`,
      kind: "EnvoyFilter",
      name,
      spec: { targetRefs: [gatewayRef(installation)], configPatches },
    },
    destinationRule("Node drops a connection after about 1000 stream resets.", name, hostOf(waybill), {
      connectionPool: { http: { maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
    }),
    ...groups.flatMap((group) => httpRoute(config, installation, group, { outside })),
  ]);
}
