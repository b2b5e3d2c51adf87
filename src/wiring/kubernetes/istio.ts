// The renderer for Istio: HTTPRoutes, and an EnvoyFilter that patches the plan's filters into the gateway.
import { InputError } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import { precedesGuards } from "../../contract/filters.js";
import { REQUESTS_PER_CONNECTION, RESETS_PER_CONNECTION, STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { ISTIO_CALLER_KEY } from "../../contract/metadata.js";
import { isNotFound } from "../../routing/routes.js";
import { accessLog } from "../access-log.js";
import { MANAGER_FILTER, MANAGER_TYPE, typed } from "../envoy-api.js";
import type { Platform } from "../filters/filter.js";
import { unlabelledFilter } from "../filters/unlabelled.js";
import { commented, type Message, withoutComments } from "../message.js";
import { type Plan, planFor, rankOf } from "../plan.js";
import { type Outside, type Reference, waybillService } from "./backends.js";
import { checkHostnames, httpRoute, ownedRoutePrefixes, type RouteGroup, routeGroups } from "./http-routes.js";
import { gatewayRef, type Installation, manifests, type Resource, ROUTER_FILTER, type Service } from "./resource.js";
import { refuseUnsupportedKeys } from "./unsupported.js";

type ApplyTo = "LISTENER" | "NETWORK_FILTER" | "HTTP_FILTER" | "HTTP_ROUTE";
type Operation = "MERGE" | "INSERT_FIRST" | "INSERT_BEFORE";
type Patch = {
  readonly applyTo: ApplyTo;
  readonly match: Message;
  readonly patch: { readonly operation: Operation; readonly value: Message };
};

const NETWORKING = "networking.istio.io";
const MANAGER = { filterChain: { filter: { name: MANAGER_FILTER } } };
const ROUTER = { filterChain: { filter: { name: MANAGER_FILTER, subFilter: { name: ROUTER_FILTER } } } };

const hostOf = ({ name, namespace }: Service): string => `${name}.${namespace}.svc.cluster.local`;

function patch(applyTo: ApplyTo, match: Message, operation: Operation, value: Message): Patch {
  return { applyTo, match: { context: "GATEWAY", ...match }, patch: { operation, value } };
}

function destinationRule(why: string, name: string, host: string, trafficPolicy: Message): Resource {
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

function filterPatches({ filters }: Plan): Patch[] {
  const early = filters.filter((filter) => precedesGuards(rankOf(filter)));
  const late = filters.filter((filter) => !early.includes(filter));
  return [
    // Each goes in front of the last, and all in front of Istio's own filters, which then see only our labels.
    ...early.toReversed().map(({ http }) => patch("HTTP_FILTER", { listener: MANAGER }, "INSERT_FIRST", http)),
    ...late.map(({ http }) => patch("HTTP_FILTER", { listener: ROUTER }, "INSERT_BEFORE", http)),
  ];
}

function listenerPatches({ bufferLimit, logFields, replyMappers }: Plan): Patch[] {
  const manager = typed(MANAGER_TYPE, {
    http2_protocol_options: { initial_stream_window_size: bufferLimit },
    access_log: [withoutComments(accessLog(logFields))],
    local_reply_config: replyMappers.length > 0 ? { mappers: replyMappers } : undefined,
  });
  return [
    commented(
      "The body limit for HTTP/1 clients, a little above maxBodyBytes.",
      patch("LISTENER", {}, "MERGE", { per_connection_buffer_limit_bytes: bufferLimit }),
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
function routePatches({ name, routes }: RouteGroup, namespace: string): Patch[] {
  return routes.flatMap((route, position) => {
    const typed_per_filter_config = route.filterConfigs;
    if (!typed_per_filter_config) return [];
    const match = { routeConfiguration: { vhost: { route: { name: `${namespace}.${name}.${position}` } } } };
    // Left alone, Istio answers a rule that has no backend with 500, and never ends a silent stream.
    const value = isNotFound(route)
      ? { typed_per_filter_config, direct_response: { status: 404 } }
      : { typed_per_filter_config, route: { idle_timeout: STREAM_IDLE_TIMEOUT } };
    return patch("HTTP_ROUTE", match, "MERGE", value);
  });
}

function platformFor(config: Config, installation: Installation): Platform {
  return {
    sharesListener: true,
    normalizesPaths: true,
    callerKey: ISTIO_CALLER_KEY,
    reach(processor) {
      const service = waybillService(processor, config, installation);
      return { cluster_name: `outbound|${service.port}||${hostOf(service)}`, authority: hostOf(service) };
    },
  };
}

export function istioFor(config: Config, installation: Installation): string {
  refuseUnsupportedKeys(config, "Istio");
  checkHostnames(config, installation);
  const { gateway, namespace, waybill } = installation;
  const unlabelled = unlabelledFilter(config, namespace, ownedRoutePrefixes(installation));
  const plan = planFor(config, platformFor(config, installation), [unlabelled]);
  const calling = plan.filters.find(({ backends }) => backends?.length);
  if (calling) throw new InputError(`Istio has no cluster for the filter ${calling.http.name}; use --for envoy`);
  const name = `${gateway}-waybill`;
  const groups = routeGroups(plan, installation);
  const configPatches = [
    ...filterPatches(plan),
    ...listenerPatches(plan),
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
    destinationRule(
      `Node drops a connection after about ${RESETS_PER_CONNECTION} stream resets.`,
      name,
      hostOf(waybill),
      {
        connectionPool: { http: { maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
      },
    ),
    ...groups.flatMap((group) => httpRoute(config, installation, group, { outside })),
  ]);
}
