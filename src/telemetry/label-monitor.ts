import type { Logger } from "pino";
import { exponentialBuckets, Histogram, type Registry } from "prom-client";
import { addGauge } from "./gauge.js";
import { Throttle } from "./log.js";
import { Tally } from "./tally.js";

const LINES_PER_SECOND = 10;
const MAX_STRIPPED_NAMES = 100;
const MAX_LOGGED_NAME = 128;

/** How one request left the label stage. All but `details` come from closed sets. */
export interface LabelOutcome {
  readonly protocol: string;
  readonly name: string;
  readonly method: string;
  readonly verdict: "labelled" | "refused" | "observed" | "out_of_scope" | "abandoned";
  readonly reason: string | undefined;
  readonly bodyBytes: number | undefined;
  readonly seconds: number;
  /** Fields for a log line. They hold no body, query or token. */
  details(): object;
}

/** The label stage's metrics and log lines. */
export class LabelMonitor {
  private openCalls = 0;
  private readonly requests: Tally;
  private readonly refusals: Tally;
  private readonly wouldRefuse: Tally;
  private readonly strippedHeaders: Tally;
  private readonly sparedHeaders: Tally;
  private readonly faults: Tally;
  private readonly seconds: Histogram;
  private readonly bodyBytes: Histogram;
  private readonly refusalLines = new Throttle(LINES_PER_SECOND);
  private readonly faultLines = new Throttle(LINES_PER_SECOND);
  private readonly seenNames = new Set<string>();

  constructor(
    registry: Registry,
    private readonly log: Logger,
    reasons: readonly string[],
    heldBytes: () => number,
  ) {
    const registers = [registry];
    const tally = (name: string, help: string, ...labels: string[]): Tally =>
      new Tally(registry, `waybill_${name}_total`, help, labels);
    const gauge = (name: string, help: string, read: () => number): void =>
      addGauge(registry, `waybill_${name}`, help, read);
    const histogram = (name: string, help: string, buckets: number[]): Histogram =>
      new Histogram({ name: `waybill_${name}`, help, buckets, registers });

    this.requests = tally("requests", "Requests seen by the label stage.", "protocol", "name", "method", "verdict");
    this.refusals = tally("refusals", "Requests refused.", "reason");
    this.wouldRefuse = tally("would_refuse", "Requests forwarded only under mode: observe.", "name", "reason");
    this.strippedHeaders = tally("stripped_headers", "Client headers and trailers removed.");
    this.sparedHeaders = tally("would_strip_headers", "Client headers kept only under mode: observe.", "name");
    this.faults = tally("faults", "Calls that Waybill ended with an error of its own.");
    this.seconds = histogram("processing_seconds", "Time spent on one request.", exponentialBuckets(1 / 16384, 4, 9));
    this.bodyBytes = histogram("body_bytes", "Size of the bodies that were read.", exponentialBuckets(256, 4, 9));
    gauge("open_calls", "Calls from Envoy that have not ended.", () => this.openCalls);
    gauge("held_body_bytes", "Bytes of large bodies being received or read.", heldBytes);
    // A series that appears at 1 shows no rate, so an alert would miss the first refusal.
    for (const reason of reasons) this.refusals.add([reason], 0);
  }

  opened(): void {
    this.openCalls++;
  }

  closed(outcome: LabelOutcome | undefined): void {
    this.openCalls--;
    if (!outcome) return;
    const { protocol, name, method, verdict, reason, bodyBytes } = outcome;
    this.requests.add([protocol, name, method, verdict]);
    this.seconds.observe(outcome.seconds);
    if (bodyBytes !== undefined) this.bodyBytes.observe(bodyBytes);
    if (reason === undefined) {
      if (this.log.isLevelEnabled("debug")) this.log.debug(outcome.details(), verdict);
      return;
    }
    if (verdict === "refused") this.refusals.add([reason]);
    else this.wouldRefuse.add([name, reason]);
    const suppressed = this.refusalLines.admit();
    if (suppressed === undefined) return;
    this.log.warn({ ...outcome.details(), suppressed }, verdict === "refused" ? "refused" : "would refuse");
  }

  stripped(names: readonly string[]): void {
    this.strippedHeaders.add([], names.length);
    for (const name of names) this.noteName(name, "stripped a client header; list it in keepHeaders if it is needed");
  }

  spared(names: readonly string[], target: string): void {
    this.sparedHeaders.add([target], names.length);
    for (const name of names)
      this.noteName(name, "would strip a client header; list it in keepHeaders if it is needed");
  }

  fault(error: unknown): void {
    this.faults.add([]);
    const suppressed = this.faultLines.admit();
    if (suppressed !== undefined) this.log.error({ err: error, suppressed }, "a request failed, and Envoy refuses it");
  }

  private noteName(name: string, message: string): void {
    const header = name.slice(0, MAX_LOGGED_NAME);
    if (this.seenNames.size === MAX_STRIPPED_NAMES || this.seenNames.has(header)) return;
    this.seenNames.add(header);
    this.log.warn({ header }, message);
    if (this.seenNames.size === MAX_STRIPPED_NAMES) this.log.warn("no more new header names will be logged");
  }
}
