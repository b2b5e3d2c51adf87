// What the label filter and the gate's filter have in common.
import { DUPLEX_HEADER, type Processor } from "../../contract/processors.js";
import type { Route } from "../../routing/routes.js";
import { type EnvoyGrpc, type HttpFilter, TURNED_OFF, type Typed, typed } from "../envoy-api.js";
import { withFieldComments } from "../message.js";
import type { Platform } from "./filter.js";

type Setting =
  "failure_mode_allow" | "max_message_timeout" | "processing_mode" | "allow_mode_override" | "mutation_rules";
type Comments = Partial<Record<Setting, string>>;

const OPTED_IN = typed("extensions.filters.http.ext_proc.v3.ExtProcPerRoute", { overrides: {} });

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
    disabled: platform.sharesListener ? true : undefined,
  };
}

/** Makes the filter run on MCP and A2A routes, and on no others. */
export function onlyInScope({ sharesListener }: Platform, { outOfScope }: Route): Typed | undefined {
  if (sharesListener) return outOfScope ? undefined : OPTED_IN;
  return outOfScope ? TURNED_OFF : undefined;
}
