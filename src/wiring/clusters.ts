import { isIP } from "node:net";
import type { Address } from "../base/address.js";
import { OPEN_REQUESTS, REQUESTS_PER_CONNECTION } from "../contract/limits.js";
import { typeUrl } from "./settings.js";

const HTTP_OPTIONS = "extensions.upstreams.http.v3.HttpProtocolOptions";

export function envoyAddress(address: Address): object {
  if ("path" in address) return { pipe: { path: address.path } };
  return { socket_address: { address: address.host, port_value: address.port } };
}

export function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}

export function circuitBreakers(): object {
  const most = OPEN_REQUESTS;
  return { thresholds: [{ max_connections: most, max_pending_requests: most, max_requests: most }] };
}

export function cluster(name: string, addresses: readonly Address[]): object {
  const hasName = addresses.some((address) => "host" in address && !isIP(address.host));
  const endpoints = addresses.map((address) => ({ endpoint: { address: envoyAddress(address) } }));
  return {
    name,
    ...(hasName && { type: "STRICT_DNS", dns_lookup_family: "V4_PREFERRED" }),
    load_assignment: { cluster_name: name, endpoints: [{ lb_endpoints: endpoints }] },
    circuit_breakers: circuitBreakers(),
  };
}

function http2(common?: object): object {
  const options = {
    "@type": typeUrl(HTTP_OPTIONS),
    common_http_protocol_options: common,
    explicit_http_config: { http2_protocol_options: {} },
  };
  return { typed_extension_protocol_options: { [`envoy.${HTTP_OPTIONS}`]: options } };
}

/** Envoy checks no certificate unless it is told whom to trust and which name to expect. */
function tls(host: string, caFile: string, alpn: string): object {
  const name = { san_type: isIP(host) ? "IP_ADDRESS" : "DNS", matcher: { exact: host } };
  return {
    name: "envoy.transport_sockets.tls",
    typed_config: {
      "@type": typeUrl("extensions.transport_sockets.tls.v3.UpstreamTlsContext"),
      sni: isIP(host) ? undefined : host,
      common_tls_context: {
        tls_params: { tls_maximum_protocol_version: "TLSv1_3" },
        alpn_protocols: [alpn],
        validation_context: { trusted_ca: { filename: caFile }, match_typed_subject_alt_names: [name] },
      },
    },
  };
}

export interface Backend {
  readonly cluster: string;
  readonly url: URL;
  readonly grpc?: boolean;
}

export function backendCluster({ cluster: name, url, grpc }: Backend, caFile: string): object {
  const address = addressOf(url);
  return {
    ...cluster(name, [address]),
    ...(grpc && http2()),
    ...(url.protocol === "https:" && { transport_socket: tls(address.host, caFile, grpc ? "h2" : "http/1.1") }),
  };
}

/** One of Waybill's ext_proc services. Envoy leaves a draining replica within a second. */
export function processorCluster(name: string, replicas: readonly Address[]): object {
  const check = {
    timeout: "1s",
    interval: "1s",
    no_traffic_interval: "1s",
    unhealthy_threshold: 1,
    healthy_threshold: 1,
  };
  return {
    ...cluster(name, replicas),
    ...http2({ max_requests_per_connection: REQUESTS_PER_CONNECTION }),
    health_checks: [{ ...check, grpc_health_check: {} }],
    // By default Envoy ignores health once half of the replicas fail.
    common_lb_config: { healthy_panic_threshold: { value: 1 } },
  };
}
