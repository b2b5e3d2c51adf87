import type { Correlation } from "../audit/trail.js";
import type { TrailWriter } from "../audit/writer.js";
import type { Excerpt } from "../envelope/excerpt.js";
import type { BodyBudget } from "../extproc/body-budget.js";
import type { Pairs, Scalar } from "../extproc/exchange.js";
import type { Store } from "../store/store.js";
import type { GateMonitor } from "./monitor.js";
import type { Reading } from "./reply/reading.js";

/** What the gate's calls share. */
export interface Services {
  readonly store: Store | undefined;
  readonly monitor: GateMonitor;
  /** For bodies and replies alike. The label stage has its own, so a slow store takes no room from it. */
  readonly budget: BodyBudget;
  /** With no store it writes nothing. */
  readonly trail: Pick<TrailWriter, "before" | "after" | "checkRoom" | "isBehind">;
  /** For a write that no request depends on: a failure is logged and counted, and shutdown waits for it. */
  attempt(write: Promise<unknown>): Promise<void>;
}

/** How a request goes on. */
export interface Admission {
  readonly set?: Pairs;
  readonly body?: Uint8Array | undefined;
}

/** One protocol's checks on one request. Its methods throw a `Stop` to end the request. */
export interface Guard {
  /** For the access log. What has changed goes with each answer, since the client may leave at any time. */
  readonly notes: Record<string, Scalar | undefined>;
  readonly correlation: Correlation;
  /** Whether it will read the response. Known from the labels alone. */
  readonly readsReply: boolean;
  /** Checks the path and the query. */
  checkHead(): Promise<Admission>;
  /** The body is empty if there is none. */
  admit(body: Uint8Array): Promise<Admission>;
  readReply(status: number): Reading;
  /** At shutdown: whether the rest of the response may pass unread. */
  mayLeave(lastChance: boolean): boolean;
  /** The request was admitted, and is over. */
  finish(): Promise<void>;
}

export function errorCodeOf(reply: Excerpt): number | undefined {
  const code = reply.get("error", "code")?.value;
  return typeof code === "number" && Number.isSafeInteger(code) ? code : undefined;
}
