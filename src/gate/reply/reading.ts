// What a guard wants from a response, and what it is shown.
import type { Excerpt } from "../../envelope/excerpt.js";
import type { Key } from "../../envelope/keys.js";

/** How much of a document is always held back while it is unfinished. */
export const HOLD_BYTES = 64 * 1024;

/** One JSON document of a response: its body, or the data of one event. */
export interface Document {
  /** The watched keys that it has. */
  readonly root: Excerpt;
  readonly hasRepeatedKey: boolean;
  readonly isEvent: boolean;
  /** All of it. Undefined if its start has passed already. */
  bytes(): Uint8Array | undefined;
}

/** The terms on which a response must be read. What cannot be read is withheld. */
export interface Demand {
  /** A document of up to this size is held whole until it has been judged. */
  readonly holdBytes: number;
  /** A larger one is held until `clears` lets its start pass. At this size it is withheld. */
  readonly maxBytes: number;
  /** Sees what is known of a larger document so far. It may throw. */
  clears(root: Excerpt): Promise<boolean>;
  /** What becomes of text that is neither JSON nor an event stream, such as an error page. */
  readonly text: "pass" | "drop" | "withhold";
}

export interface Reading {
  readonly watched: Key;
  /** With none, the response is only followed: nothing of it is held, edited or withheld. */
  readonly demand: Demand | undefined;
  /** `judge` may give replacements. */
  readonly edits: boolean;
  /** The end of the document waits for this. It may give a replacement, or throw to withhold the document. */
  judge(document: Document): Promise<string | undefined>;
  /** Called for the first part of the response that cannot be read. */
  unreadable(): void;
  /** Each chunk waits for this, which gets the ids of the events in it. */
  beforePassing?(eventIds: readonly string[], isLast: boolean): Promise<void>;
}
