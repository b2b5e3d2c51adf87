import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { UnwrittenRows } from "../audit/writer.js";
import type { Protocol } from "../contract/names.js";
import { StoreError } from "../store/engine.js";
import { Throttle } from "../telemetry/log.js";
import { Tally } from "../telemetry/tally.js";
import type { Refusal } from "./decision.js";
import type { PendingCall } from "./mcp/pending-call.js";
import { ToolMonitor } from "./tool-monitor.js";

const LINES_PER_SECOND = 10;

/** As much of a call as the monitor needs. */
interface Call {
  readonly name: string;
  readonly metricName: string;
  readonly method: string;
}

/** The gate's metrics and log lines. */
export class GateMonitor {
  readonly tools: ToolMonitor;
  private readonly refusals: Tally;
  private readonly endings: Tally;
  private readonly observed: Tally;
  private readonly outcomes: Tally;
  private readonly events: Record<"unreadable_replies" | "duplicates" | "replays", Tally>;
  private readonly errors: Tally;
  private readonly abandoned: Tally;
  private readonly refusalLines = new Throttle(LINES_PER_SECOND);
  private readonly errorLines = new Throttle(1);

  constructor(
    registry: Registry,
    private readonly log: Logger,
    reasons: readonly string[],
  ) {
    const tally = (name: string, help: string, ...labels: string[]): Tally =>
      new Tally(registry, `waybill_gate_${name}_total`, help, labels);
    this.tools = new ToolMonitor(registry);
    this.refusals = tally("refusals", "Requests refused and replies withheld.", "reason");
    this.endings = tally("ended_calls", "Open calls and streams that the gate ended.", "reason");
    this.observed = tally("would_refuse", "Requests passed only because of an observe mode.", "name", "reason");
    this.outcomes = tally("outcomes", "How calls ended.", "protocol", "name", "method", "outcome");
    this.errors = tally("errors", "Failures of the store, and faults of the gate itself.", "cause");
    this.abandoned = tally("abandoned_calls", "Writes recorded as lost because their gate had died.");
    this.abandoned.add([], 0);
    this.events = {
      unreadable_replies: tally("unreadable_replies", "Replies and events that were not readable JSON.", "name"),
      duplicates: tally("duplicates", "Sends that repeated a messageId.", "name"),
      replays: tally("replays", "Retries that got a stored result.", "name"),
    };
    for (const reason of reasons) this.refusals.add([reason], 0);
    for (const cause of ["store", "fault"]) this.errors.add([cause], 0);
  }

  refused(call: Call | undefined, reason: string, fix: string): void {
    this.refusals.add([reason]);
    this.logRefusal(call, reason, fix, "refused");
  }

  /** A routine ending takes nothing away: the client opens its stream again. */
  interrupted(call: Call, { failure, isRoutine }: Refusal): void {
    this.endings.add([failure.reason]);
    if (!isRoutine) this.logRefusal(call, failure.reason, failure.message, "cut");
  }

  wouldRefuse(call: Call, reason: string, fix: string): void {
    this.observed.add([call.metricName, reason]);
    this.logRefusal(call, reason, fix, "would refuse");
  }

  /** `name` is a call's `metricName`. */
  ended(protocol: Protocol, name: string, method: string, outcome: string): void {
    this.outcomes.add([protocol, name, method, outcome]);
  }

  /** Over HTTP+SSE the result travels on another connection, so it is no failure of the tool that it is missing here. */
  endedMcp({ name, method, tool, startedAt }: PendingCall, outcome: string, isOldTransport = false): void {
    this.ended("mcp", name, method, outcome);
    if (tool === undefined) return;
    if (outcome === "lost") this.tools.ended(name, tool, isOldTransport ? "unseen" : outcome, undefined);
    else this.tools.ended(name, tool, outcome, outcome === "cut" ? undefined : startedAt);
  }

  /** Their rows do not hold the labels of `ended`. */
  lostWithGate(calls: number): void {
    this.abandoned.add([], calls);
  }

  count(event: keyof GateMonitor["events"], call: Call): void {
    this.events[event].add([call.metricName]);
  }

  unroutedEndpoint({ name }: Call, path: string): void {
    if (this.errorLines.admit() === undefined) return;
    const fix = "write this path under the server's key messages";
    this.log.warn({ name, path: path.slice(0, 200), fix }, "no route leads to where this server tells clients to post");
  }

  sealedElsewhere(): void {
    if (this.errorLines.admit() === undefined) return;
    const fix = "give every replica the same gate.sealKey, and keep it across restarts";
    this.log.warn({ fix }, "a client sent an id that was sealed under another key");
  }

  failed(error: unknown): void {
    const isStore = error instanceof StoreError;
    this.errors.add([isStore ? "store" : "fault"]);
    const suppressed = error instanceof UnwrittenRows ? 0 : this.errorLines.admit();
    if (suppressed === undefined) return;
    if (isStore) this.log.error({ problem: error.message, suppressed }, "the store is unavailable");
    else this.log.error({ err: error, suppressed }, "a request failed, and Envoy refuses it");
  }

  private logRefusal(call: Call | undefined, reason: string, fix: string, message: string): void {
    const suppressed = this.refusalLines.admit();
    if (suppressed !== undefined)
      this.log.warn({ name: call?.name, method: call?.method, reason, fix, suppressed }, message);
  }
}
