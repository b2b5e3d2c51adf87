// Metrics by tool. A client chooses the names that it calls, so only those that the config lists become label values.
import { Histogram, type Registry } from "prom-client";
import type { Config, Target } from "../config/config.js";
import { denialReason } from "../contract/denials.js";
import { OTHER } from "../contract/names.js";
import type { LogEntry } from "../extproc/access-log.js";
import { Tally } from "../telemetry/tally.js";

const SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 10, 30, 120];

/** Undefined for a request that calls no tool. */
export function toolInMetrics(server: Target | undefined, label: string | undefined): string | undefined {
  return label === undefined || server?.tool.listed.has(label) ? label : OTHER;
}

export class ToolMonitor {
  private readonly calls: Tally;
  private readonly denials: Tally;
  private readonly durations: Histogram;

  constructor(registry: Registry) {
    const labelNames = ["server", "tool"];
    this.calls = new Tally(registry, "waybill_tool_calls_total", "How forwarded tool calls ended.", [
      ...labelNames,
      "outcome",
    ]);
    this.denials = new Tally(
      registry,
      "waybill_tool_denials_total",
      "Tool calls that Envoy or the gate did not forward.",
      [...labelNames, "reason"],
    );
    this.durations = new Histogram({
      name: "waybill_tool_call_duration_seconds",
      help: "From forwarding a tool call to its result.",
      labelNames,
      buckets: SECONDS,
      registers: [registry],
    });
  }

  /** A call whose result was never seen has no duration. */
  ended(server: string, tool: string, outcome: string, startedAt: number | undefined): void {
    this.calls.add([server, tool, outcome]);
    if (startedAt === undefined) return;
    // Another replica, with another clock, may have forwarded the call.
    this.durations.observe({ server, tool }, Math.max(0, Date.now() - startedAt) / 1000);
  }

  denied(server: string, tool: string, reason: string): void {
    this.denials.add([server, tool, reason]);
  }

  deniedByEnvoy(config: Config, { tags, details }: LogEntry): void {
    const server = config.mcp.targets.listed.get(tags.mcp_servername ?? "");
    const tool = toolInMetrics(server, tags.mcp_toolname);
    const reason = denialReason(details);
    if (tool !== undefined && reason !== undefined) this.denied(server?.name ?? OTHER, tool, reason);
  }
}
