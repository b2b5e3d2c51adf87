import type { Config } from "../../config/config.js";
import { GATE_PROCESSOR } from "../../contract/processors.js";
import { metadataFields } from "../access-log.js";
import { commented } from "../message.js";
import { extProcFilter, onlyInScope } from "./ext-proc.js";
import type { Filter, Platform } from "./filter.js";

/** What the gate writes to the metadata. */
const NOTES = [
  "a2a_task_id",
  "a2a_context_id",
  "a2a_task_state",
  "a2a_events",
  "a2a_duplicate",
  "mcp_outcome",
  "rpc_error_code",
  "approval_id",
];

export function gateFilter(config: Config, platform: Platform): Filter | undefined {
  if (!config.gate) return undefined;
  const http = extProcFilter(GATE_PROCESSOR, platform.reach("gate"), platform, {
    mutation_rules: "Lets the gate turn Envoy's retries off, so that a call runs once.",
  });
  return {
    http: commented("Last before the router, so that it sees only what was authenticated, allowed and counted.", http),
    onRoute: (route) => onlyInScope(platform, route),
    processor: "gate",
    logFields: metadataFields(NOTES),
  };
}
