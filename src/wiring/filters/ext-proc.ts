// What the label filter and the gate's filter have in common.
import { DUPLEX_HEADER, type Processor } from "../../contract/processors.js";
import { type EnvoyGrpc, type HttpFilter, typed } from "../envoy-api.js";
import { withFieldComments } from "../message.js";
import type { Platform } from "../platform.js";

type Setting =
  "failure_mode_allow" | "max_message_timeout" | "processing_mode" | "allow_mode_override" | "mutation_rules";
type Comments = Partial<Record<Setting, string>>;

export function extProcFilter(
  processor: Processor,
  service: EnvoyGrpc,
  platform: Platform,
  comments: Comments,
): HttpFilter {
  const settings = typed("extensions.filters.http.ext_proc.v3.ExternalProcessor", {
    grpc_service: {
      envoy_grpc: service,
      ...(processor.skipsBodies && { initial_metadata: [{ key: DUPLEX_HEADER, value: "1" }] }),
    },
    failure_mode_allow: false,
    status_on_error: { code: "ServiceUnavailable" },
    message_timeout: processor.messageTimeout,
    max_message_timeout: processor.maxMessageTimeout,
    processing_mode: { ...processor.requiredModes, ...processor.advisedModes },
    allow_mode_override: processor.skipsBodies ? true : undefined,
    mutation_rules: processor.setsEnvoyHeaders ? { allow_envoy: true } : undefined,
    metadata_options: {
      forwarding_namespaces: processor.reads.length > 0 ? { untyped: processor.reads } : undefined,
      receiving_namespaces: { untyped: processor.writes },
    },
  });
  return {
    name: processor.filter,
    typed_config: withFieldComments(settings, comments),
    disabled: platform.placement.inScope.disabled,
  };
}
