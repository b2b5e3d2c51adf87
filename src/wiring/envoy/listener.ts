// The plan's filters and limits as Envoy's Listener.
import type { Address } from "../../base/address.js";
import { CONNECTION_BUFFER } from "../../contract/limits.js";
import { accessLog } from "../access-log.js";
import { type HttpFilter, MANAGER_FILTER, MANAGER_TYPE, type Typed, typed } from "../envoy-api.js";
import { type Message, withFieldComments } from "../message.js";
import type { Plan } from "../plan.js";
import { envoyAddress } from "./clusters.js";
import type { RouteConfig } from "./route-config.js";

const ROUTER: HttpFilter = { name: "router", typed_config: typed("extensions.filters.http.router.v3.Router", {}) };

/** RFC 2817 lets an offer of TLS name the protocol inside it too. */
const IGNORED_UPGRADES = ["TLS/", "HTTP/1."].map((prefix) => ({ prefix, ignore_case: true }));

function managerFor(plan: Plan, routes: RouteConfig): Typed {
  const mappers = [...plan.replyMappers, ...plan.pageMappers];
  const manager = typed(MANAGER_TYPE, {
    stat_prefix: "agents",
    use_remote_address: true,
    scheme_header_transformation: { match_upstream: true },
    http_protocol_options: { accept_http_10: true, ignore_http_11_upgrade: IGNORED_UPGRADES },
    http2_protocol_options: { initial_stream_window_size: plan.bufferLimit, max_concurrent_streams: 1024 },
    common_http_protocol_options: { idle_timeout: "900s" },
    request_headers_timeout: "10s",
    stream_idle_timeout: "300s",
    request_timeout: "300s",
    http_filters: [...plan.filters.map(({ http }) => http), ROUTER],
    route_config: routes,
    access_log: [accessLog(plan.logFields), ...plan.accessLogs],
    local_reply_config: mappers.length > 0 ? { mappers } : undefined,
  });
  return withFieldComments(manager, {
    use_remote_address: "Clients may not steer Envoy with x-envoy-* headers, such as those that retry a call.",
    http_protocol_options: "nginx forwards in HTTP/1.0 by default, and Apache HttpClient offers an upgrade to TLS.",
    http2_protocol_options: "The window is the body limit for HTTP/2 clients.",
    common_http_protocol_options: "For a connection with no request. A load balancer in front should close it sooner.",
    stream_idle_timeout: "The routes of agents and servers allow longer.",
    request_timeout: "Bodies are buffered, so an upload may not take for ever.",
  });
}

export function listenerFor(plan: Plan, address: Address, routes: RouteConfig): Message {
  const filters = [{ name: MANAGER_FILTER, typed_config: managerFor(plan, routes) }];
  return {
    name: "agents",
    address: envoyAddress(address),
    per_connection_buffer_limit_bytes: CONNECTION_BUFFER,
    filter_chains: [{ transport_socket_connect_timeout: "10s", filters }],
  };
}
