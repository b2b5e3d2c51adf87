// Waybill's HTTP filters, as commented YAML: people read and copy this output.
import type { Config } from "../config/config.js";
import { GATE_FILTER, LABEL_FILTER, STRIP_FILTER } from "../contract/filters.js";
import { RESERVED_HEADER } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { GATE_MESSAGE_TIMEOUT, MESSAGE_TIMEOUT, typeUrl } from "./settings.js";

/** `authority` is for a cluster whose name is not a valid host. */
export function labelFilter(cluster: string, authority?: string): string {
  return `
name: ${LABEL_FILTER}
typed_config:
  "@type": ${typeUrl("extensions.filters.http.ext_proc.v3.ExternalProcessor")}
  grpc_service:
    envoy_grpc: ${JSON.stringify({ cluster_name: cluster, authority })}
  # A request that Waybill has not labelled goes nowhere.
  failure_mode_allow: false
  status_on_error: { code: ServiceUnavailable }
  message_timeout: ${MESSAGE_TIMEOUT}
  # The whole body is checked before any of it is forwarded. Responses are never held.
  processing_mode:
    request_header_mode: SEND
    request_body_mode: BUFFERED
    request_trailer_mode: SEND
    response_header_mode: SKIP
  metadata_options:
    receiving_namespaces: { untyped: [${METADATA_NAMESPACE}] }
`;
}

export function gateFilter(cluster: string, authority?: string): string {
  return `
# Last before the router, so that it sees only what was authenticated, allowed and counted.
name: ${GATE_FILTER}
typed_config:
  "@type": ${typeUrl("extensions.filters.http.ext_proc.v3.ExternalProcessor")}
  grpc_service:
    envoy_grpc: ${JSON.stringify({ cluster_name: cluster, authority })}
  failure_mode_allow: false
  status_on_error: { code: ServiceUnavailable }
  message_timeout: ${GATE_MESSAGE_TIMEOUT}
  processing_mode:
    request_header_mode: SEND
    request_body_mode: BUFFERED
    request_trailer_mode: SEND
    response_header_mode: SEND
    response_body_mode: STREAMED
    response_trailer_mode: SEND
  # Lets the gate turn Envoy's retries off, so that a call runs once.
  mutation_rules: { allow_envoy: true }
  metadata_options:
    forwarding_namespaces: { untyped: [${METADATA_NAMESPACE}, envoy.filters.http.jwt_authn] }
    receiving_namespaces: { untyped: [${METADATA_NAMESPACE}] }
`;
}

/** Envoy's patterns cannot say "except", so kept headers are set aside under other names and put back. */
export function stripFilter({ keepHeaders }: Config): string {
  const copy = (from: string, to: string): object => ({ append: { header: { key: to, value: `%REQ(${from})%` } } });
  const aside = (name: string): string => `kept-${name}`;
  const kept = [...keepHeaders];
  const mutations = [
    ...kept.map((name) => copy(name, aside(name))),
    { remove_on_match: { key_matcher: { safe_regex: { regex: `${RESERVED_HEADER.source}.*` } } } },
    ...kept.flatMap((name) => [copy(aside(name), name), { remove: aside(name) }]),
  ];
  return `
# For routes that are neither MCP nor A2A: strips forged labels with no call to Waybill, and spares keepHeaders.
name: ${STRIP_FILTER}
disabled: true
typed_config:
  "@type": ${typeUrl("extensions.filters.http.header_mutation.v3.HeaderMutation")}
  mutations:
    request_mutations:${mutations.map((mutation) => `\n      - ${JSON.stringify(mutation)}`).join("")}
`;
}

/** A route's `typed_per_filter_config` that swaps the label filter and the gate for the strip filter. */
export function bypass({ gate }: Config): object {
  const type = typeUrl("config.route.v3.FilterConfig");
  const off = { "@type": type, disabled: true };
  return { [LABEL_FILTER]: off, ...(gate && { [GATE_FILTER]: off }), [STRIP_FILTER]: { "@type": type, config: {} } };
}
