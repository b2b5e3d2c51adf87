// The gate is a list of steps for each protocol. This is what a step can do; `StepRunner` calls them in order.
import type { Key } from "../envelope/keys.js";
import type { Change, Edit, Refusal, Stop } from "./decision.js";
import type { Demand, Document } from "./reply/reading.js";

export type Deciding<Decision> = Decision | undefined | Promise<Decision | undefined>;

/**
 * One job of the gate, on one call. The methods are listed in the order of events, and a step has only those that it
 * needs. The first refusal ends a call, so later steps do not see it. A `StoreError` counts as a refusal.
 */
export interface Step<Request, Message> {
  /** Unless some step sets this, the gate leaves a call once its request has been admitted. */
  readonly readsReply?: boolean;
  /** Judges the request by its labels, headers and path, before its body is sent. */
  checkHead?(): Deciding<Refusal>;
  /** Judges the whole request. It is forwarded if no step stops it. */
  admit?(request: Request): Deciding<Stop | Change>;
  /** The response has begun. A step that must read it says on what terms. */
  beginReply?(status: number): Demand | undefined;
  /** Whether the start of a document that is too large to hold may pass. Without this method, it may. */
  clears?(start: Message): Deciding<Refusal | boolean>;
  /** Sees each JSON document of the response, whose end waits for it. */
  read?(message: Message): Deciding<Refusal | Edit>;
  /** Each chunk of the response waits for this, which gets the ids of the events in it. */
  beforePassing?(eventIds: readonly string[], isLast: boolean): Promise<void>;
  /** Some step has refused the call, withheld its reply, or replayed it. */
  stopped?(stop: Stop): Promise<void>;
  /** At shutdown: whether the rest of the response may pass unread. At the last chance it is cut otherwise. */
  mayLeave?(lastChance: boolean): boolean;
  /** A call that was admitted is over, however it ended. */
  finish?(): Promise<void> | void;
}

/** Reads a call's request and each document of its response once, for all of its steps. */
export interface Reader<Request, Message> {
  /** The body is empty if there is none. */
  readRequest(body: Uint8Array): Promise<Request>;
  /** The keys to pick out of each document. */
  watchedKeys(): Key;
  readMessage(document: Document, status: number): Message;
}
