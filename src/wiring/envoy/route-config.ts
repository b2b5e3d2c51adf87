// The plan's routes as Envoy's RouteConfiguration.
import { STREAM_IDLE_TIMEOUT } from "../../contract/limits.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { DOCUMENT_HEADERS } from "../../routing/resources.js";
import { type FilterConfigs, overwriting, typed } from "../envoy-api.js";
import { publicCallMatcher } from "../matchers.js";
import { commented, type Message, withFieldComments } from "../message.js";
import type { Plan, PlannedRoute, PlannedSite } from "../plan.js";
import { clusterNameOf } from "./clusters.js";

type EnvoyRoute = {
  readonly name: string;
  readonly match: Message;
  readonly route?: Message & { readonly cluster: string };
  readonly direct_response?: { readonly status: number; readonly body?: { readonly inline_string: string } };
  readonly request_headers_to_add?: readonly Message[];
  readonly request_headers_to_remove?: readonly string[];
  readonly response_headers_to_add?: readonly Message[];
  readonly metadata?: Message;
  readonly typed_per_filter_config?: FilterConfigs;
};

type VirtualHost = {
  readonly name: string;
  readonly domains: readonly string[];
  readonly request_body_buffer_limit: number;
  readonly routes: readonly EnvoyRoute[];
};

export type RouteConfig = { readonly virtual_hosts: readonly VirtualHost[] };

/** A replica that has stopped costs a retry, and no request. Among other requests, a plain retry can land on it again. */
const TRY_ANOTHER_REPLICA = {
  retry_on: "connect-failure",
  num_retries: 2,
  retry_host_predicate: [
    {
      name: "envoy.retry_host_predicates.previous_hosts",
      typed_config: typed("extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate", {}),
    },
  ],
  host_selection_retry_max_attempts: 5,
};

function actionOf({ backend, part, rewrite }: PlannedRoute): EnvoyRoute["route"] {
  if (part) return { cluster: clusterNameOf(part), prefix_rewrite: rewrite, retry_policy: TRY_ANOTHER_REPLICA };
  if (!backend) return undefined;
  return {
    cluster: backend.cluster,
    prefix_rewrite: rewrite,
    host_rewrite_literal: backend.url.host,
    append_x_forwarded_host: true,
    // The default of 15 s runs to the end of the response, and would cut every stream.
    timeout: "0s",
    idle_timeout: STREAM_IDLE_TIMEOUT,
  };
}

function directResponseOf({ document, outOfScope }: PlannedRoute): EnvoyRoute["direct_response"] {
  if (document) return { status: 200, body: { inline_string: document } };
  const body = outOfScope ? undefined : { inline_string: "No agent or server is published at this path.\n" };
  return { status: 404, body };
}

function plainGetOf(path: string): Message[] {
  return [
    { name: ":method", string_match: { exact: "GET" } },
    { name: ":path", string_match: { exact: path } },
  ];
}

function matchOf({ match, path, backend, publicCallsOf, isPlainGet }: PlannedRoute): Message {
  return {
    [match]: path,
    headers: isPlainGet ? plainGetOf(path) : undefined,
    grpc: backend?.grpc ? {} : undefined,
    dynamic_metadata: publicCallsOf && [publicCallMatcher(publicCallsOf)],
  };
}

function envoyRoute(route: PlannedRoute): EnvoyRoute {
  const added = route.headerChanges.flatMap(({ set = {} }) => overwriting(set));
  const removed = route.headerChanges.flatMap(({ remove = [] }) => remove);
  const action = actionOf(route);
  const hasNotes = Object.keys(route.notes).length > 0;
  return {
    name: route.name,
    match: matchOf(route),
    route: action,
    direct_response: action ? undefined : directResponseOf(route),
    request_headers_to_add: added.length > 0 ? added : undefined,
    request_headers_to_remove: removed.length > 0 ? removed : undefined,
    response_headers_to_add: route.document ? overwriting(DOCUMENT_HEADERS) : undefined,
    metadata: hasNotes ? { filter_metadata: { [METADATA_NAMESPACE]: route.notes } } : undefined,
    typed_per_filter_config: route.filterConfigs,
  };
}

function siteHost(
  { name, hosts, routes, fallsThrough }: PlannedSite,
  plan: Plan,
  shared: readonly EnvoyRoute[],
): VirtualHost {
  const own = routes.map(envoyRoute);
  const fallbacks = plan.fallbackRoutes(hosts[0]).map(envoyRoute);
  return {
    name,
    domains: hosts.flatMap((host) => [host, `${host}.`, `${host}:*`, `${host}.:*`]),
    request_body_buffer_limit: plan.bufferLimit,
    routes: fallsThrough ? [...own, ...shared.toSpliced(plan.pathRoutes.length, 0, ...fallbacks)] : own,
  };
}

export function routeConfigFor(plan: Plan): RouteConfig {
  const last = commented(
    "Your other routes go here. With this typed_per_filter_config they never buffer, and outlive Waybill.",
    envoyRoute(plan.lastRoute),
  );
  const shared = commented("A timeout of 0s lets streams live. Each protocol's prefix ends in a labelled 404.", [
    ...[...plan.pathRoutes, ...plan.fallbackRoutes(undefined)].map(envoyRoute),
    last,
  ]);
  const anyHost = withFieldComments(
    { name: "agents", domains: ["*"], request_body_buffer_limit: plan.bufferLimit, routes: shared },
    { request_body_buffer_limit: "A little above maxBodyBytes, so that Waybill's 413 is the one that clients get." },
  );
  return { virtual_hosts: [...plan.sites.map((site) => siteHost(site, plan, shared)), anyHost] };
}
