// What the steps want from a response, and what they are shown.
import type { Excerpt } from "../../envelope/excerpt.js";
import type { Key } from "../../envelope/keys.js";
import type { Edit, Refusal } from "../decision.js";

/** How much of a document is held back while it is unfinished, unless a step needs more. */
export const HOLD_BYTES = 64 * 1024;

/** One document of a response: its JSON body, the data of one event, or one gRPC message. */
export interface Document {
  /** The watched keys that it has. */
  readonly root: Excerpt;
  readonly hasRepeatedKey: boolean;
  readonly isEvent: boolean;
  /** Its size, if all of it is held. Undefined if it is unfinished, or its start has passed already. */
  readonly heldBytes: number | undefined;
  /** Its start has gone to the client already. */
  readonly hasPassed: boolean;
  /** All of it, unchecked. Undefined unless it is held. */
  bytes(): Buffer | undefined;
  /** All of it, read once. Undefined unless it is held and is valid JSON. */
  json(): Promise<string | undefined>;
}

/** The terms on which a response must be read. What cannot be read is withheld. */
export interface Demand {
  /** A document of up to this size is held whole until it has been judged. */
  readonly holdBytes: number;
  /** A larger one is held until its start is cleared. At this size it is withheld. */
  readonly maxBytes: number;
  /** What becomes of text that is neither JSON nor an event stream, such as an error page. */
  readonly text: "pass" | "drop" | "withhold";
  /** Documents may be edited. */
  readonly edits?: boolean;
  /** What the client gets depends on who it is, so no cache may keep it. */
  readonly isPrivate?: boolean;
  /** An event's data may be an address, as in MCP's HTTP+SSE. This gives what the client gets in its place, if anything. */
  readonly mapAddress?: ((data: string, eventName?: string) => Promise<Refusal | string | undefined>) | undefined;
  /** Gives what the client gets in place of an event's id. */
  readonly mapEventId?: ((eventId: string) => string) | undefined;
}

/** All the steps of a call, as the relay sees them. `Step` describes the methods. */
export interface ReplyJudge {
  readonly watched: Key;
  /** With none, the response is only followed: nothing of it is held, edited or withheld. */
  readonly demand: Demand | undefined;
  readonly holdsReply: boolean;
  mayPassEarly(start: Document): Promise<Refusal | boolean>;
  read(document: Document): Promise<Refusal | Edit | undefined>;
  beforePassing(eventIds: readonly string[], isLast: boolean, chunk: Uint8Array): Promise<void>;
}
