// The renderer for Istio: HTTPRoutes, and EnvoyFilters that patch the plan's filters into the gateway.
import type { Config } from "../../config/config.js";
import { precedesGuards } from "../../contract/filters.js";
import { REQUESTS_PER_CONNECTION, RESETS_PER_CONNECTION, STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { ISTIO_CALLER_KEY } from "../../contract/metadata.js";
import { DOCUMENT_HEADERS } from "../../routing/resources.js";
import { isNotFound } from "../../routing/routes.js";
import { accessLog } from "../access-log.js";
import { MANAGER_FILTER, MANAGER_TYPE, overwriting, typed } from "../envoy-api.js";
import { inScope, unlabelledFilter } from "../filters/unlabelled.js";
import { commented, type Message, withoutComments } from "../message.js";
import { BY_LABEL } from "../placement/by-label.js";
import { type Plan, type PlannedRoute, planFor, rankOf } from "../plan.js";
import type { Platform } from "../platform.js";
import { filterClusters, type Outside, type Reference, waybillService } from "./backends.js";
import { httpRoute } from "./http-routes.js";
import { distinct, gatewayRef, type Installation, type Resource, ROUTER_FILTER, type Service } from "./resource.js";
import { checkHostnames, ownedRoutePrefixes, ownerOf, type RouteGroup, routeGroups } from "./route-groups.js";
import { refuseUnsupportedKeys } from "./unsupported.js";

type ApplyTo = "LISTENER" | "NETWORK_FILTER" | "HTTP_FILTER" | "HTTP_ROUTE" | "CLUSTER";
type Operation = "ADD" | "MERGE" | "INSERT_FIRST" | "INSERT_BEFORE";
type Patch = {
  readonly applyTo: ApplyTo;
  readonly match: Message;
  readonly patch: { readonly operation: Operation; readonly value: Message };
};

const NETWORKING = "networking.istio.io";
const MANAGER = { filterChain: { filter: { name: MANAGER_FILTER } } };
const ROUTER = { filterChain: { filter: { name: MANAGER_FILTER, subFilter: { name: ROUTER_FILTER } } } };

/** Istio applies EnvoyFilters from the lowest up, so a team's own filter lands between our first and our last. */
const PRIORITY = 1000;
/** Istio also retries some gRPC statuses, which an agent can send after it has run the call. */
const NEVER_SENT = "connect-failure,refused-stream";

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

/** Left alone, Istio answers a rule that has no backend with 500, and never ends a silent stream. */
function routeSettings(route: PlannedRoute): Message {
  const { document, filterConfigs: typed_per_filter_config } = route;
  if (document) {
    const direct_response = { status: 200, body: { inline_string: document } };
    return { direct_response, response_headers_to_add: overwriting(DOCUMENT_HEADERS) };
  }
  if (isNotFound(route)) return { typed_per_filter_config, direct_response: { status: 404 } };
  const action = { idle_timeout: STREAM_IDLE_TIMEOUT, retry_policy: { retry_on: NEVER_SENT } };
  return { typed_per_filter_config, route: action };
}

function envoyFilter(name: string, installation: Installation, configPatches: readonly Patch[]): Resource {
  const spec = { targetRefs: [gatewayRef(installation)], priority: PRIORITY, configPatches };
  return { apiVersion: `${NETWORKING}/v1alpha3`, kind: "EnvoyFilter", name, spec };
}

/**
 * Istio names a route after its HTTPRoute and the position of its rule. An HTTPRoute has one owner, and every rule that
 * forwards gets its check, so a patch that meets an older or newer HTTPRoute still holds the right name. Each HTTPRoute
 * has an EnvoyFilter of its own, because one for all would grow too large for `kubectl apply`.
 */
function routeFilter(group: RouteGroup, installation: Installation): Resource {
  const patches = group.routes.map((route, position) => {
    const name = `${installation.namespace}.${group.name}.${position}`;
    return patch("HTTP_ROUTE", { routeConfiguration: { vhost: { route: { name } } } }, "MERGE", routeSettings(route));
  });
  return { ...envoyFilter(group.name, installation, patches), owner: ownerOf(group) };
}

function platformFor(config: Config, installation: Installation): Platform {
  return {
    placement: BY_LABEL,
    normalizesPaths: true,
    callerKey: ISTIO_CALLER_KEY,
    reach(processor) {
      const service = waybillService(processor, config, installation);
      return { cluster_name: `outbound|${service.port}||${hostOf(service)}`, authority: hostOf(service) };
    },
  };
}

export function istioResources(config: Config, installation: Installation): Resource[] {
  refuseUnsupportedKeys(config, "Istio");
  checkHostnames(config, installation);
  const { gateway, namespace, hostnames, waybill } = installation;
  const routeName = (prefix: string): string => `${namespace}.${prefix}`;
  const unlabelled = unlabelledFilter(ownedRoutePrefixes(installation), routeName, inScope(config, hostnames));
  const plan = planFor(config, platformFor(config, installation), [unlabelled]);
  const name = `${gateway}-waybill`;
  const patches = [
    ...filterPatches(plan),
    ...listenerPatches(plan),
    ...filterClusters(plan, installation).map((cluster) => patch("CLUSTER", {}, "ADD", cluster)),
  ];
  const resets = `Node drops a connection after about ${RESETS_PER_CONNECTION} stream resets.`;
  return distinct([
    {
      ...envoyFilter(name, installation, patches),
      why: "Calls Waybill on the routes below, and strips forged labels on every other route of the Gateway.",
      // Istio can be set to give a gateway only the clusters that its routes name.
      annotations: { "envoyfilter.istio.io/referenced-services": `${waybill.namespace}/${hostOf(waybill)}` },
    },
    destinationRule(resets, name, hostOf(waybill), {
      connectionPool: { http: { maxRequestsPerConnection: REQUESTS_PER_CONNECTION } },
    }),
    ...routeGroups(plan, installation).flatMap((group) => [
      routeFilter(group, installation),
      ...httpRoute(config, installation, group, { outside }),
    ]),
  ]);
}
