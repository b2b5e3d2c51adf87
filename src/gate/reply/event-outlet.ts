// An event stream on its way to the client, in the mode in which Envoy lets the gate send without being asked.
import { joined } from "../../envelope/bytes.js";
import type { Headers, Line, Pairs, Scalars } from "../../extproc/exchange.js";
import { repeatWhileOpen } from "../open-calls.js";

/** Enough for the lines that come before an event's data. */
const TAIL_BYTES = 512;
/** Proxies close a stream that is silent for a minute. */
const KEEP_ALIVE_MS = 15_000;
const BLANK_LINE = "\n\n";
/** A blank line, and after it only whole lines that match `line`. */
const blankLineThen = (line: string): RegExp =>
  new RegExp(String.raw`(?:\n\r?\n|\r\r|\n\r)\n?(?:${line}[^\r\n]*(?:\r\n|\n|\r))*$`);
const BETWEEN_EVENTS = blankLineThen(":");
/** Not after an `id` line, or a client would resume after an event that it never got. */
const BEFORE_DATA = blankLineThen("(?:event|retry)?:");
const ID_LINE = /^id:/m;

/** For an event stream with which the gate answers in a server's place. */
export const OWN_STREAM_HEADERS: Pairs = [
  ["content-type", "text/event-stream"],
  ["cache-control", "no-store"],
];

export function isEventStream(headers: Headers): boolean {
  return /^text\/event-stream/i.test(headers.get("content-type") ?? "");
}

export const eventText = (name: string, json: string): string => `event: ${name}\ndata: ${json}\n\n`;

const asText = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");

export class EventOutlet {
  /** Envoy takes nothing from the gate before it has shown it some of the body. */
  hasBegun = false;
  /** The backend's end is not the stream's. */
  outlastsBackend = false;
  /** The end of what the client has. */
  private tail = BLANK_LINE;
  /** They wait for the end of the backend's event. */
  private readonly waiting = new Set<string>();

  /** `resumedFrom` is the request's Last-Event-ID. */
  constructor(
    private readonly line: Pick<Line, "push">,
    private resumedFrom: string | undefined,
  ) {}

  pass(bytes: Uint8Array, notes: Scalars, ends: boolean): void {
    this.line.push({ body: bytes, notes, ends });
    if (ends) return;
    if (this.resumedFrom !== undefined && ID_LINE.test(this.tail + asText(bytes))) this.resumedFrom = undefined;
    this.tail = (this.tail + asText(bytes.subarray(-TAIL_BYTES))).slice(-TAIL_BYTES);
    this.sendWaiting();
  }

  outlastBackend(signal: AbortSignal): void {
    if (!this.outlastsBackend) repeatWhileOpen(signal, KEEP_ALIVE_MS, () => this.add(`:${BLANK_LINE}`));
    this.outlastsBackend = true;
  }

  add(event: string): boolean {
    if (!this.hasBegun) return false;
    this.waiting.add(event);
    this.sendWaiting();
    return true;
  }

  /** Ends the stream with this event, which may be empty. False if the client has part of another. */
  endWith(event: string, notes: Scalars): boolean {
    if (!this.hasBegun || !BEFORE_DATA.test(this.tail)) return false;
    // The TypeScript client forgets where it was when a stream ends that has shown it no id.
    const id = event && this.resumedFrom !== undefined ? `id: ${this.resumedFrom}\n` : "";
    this.line.push({ body: Buffer.from(id + event), notes, ends: true });
    return true;
  }

  private sendWaiting(): void {
    if (!BETWEEN_EVENTS.test(this.tail)) return;
    this.tail = BLANK_LINE;
    for (const event of this.waiting) this.line.push({ body: Buffer.from(event), notes: {}, ends: false });
    this.waiting.clear();
  }
}

/** Without that mode, Envoy takes bytes only in the answer to a chunk, so an event waits for the backend's next. */
export class EventQueue {
  private readonly pieces: Uint8Array[] = [];
  private readonly outlet = new EventOutlet({ push: ({ body }) => void this.pieces.push(body) }, undefined);
  /** A backend may stay silent through any number of changes. */
  private readonly queued = new Set<string>();

  add(event: string): true {
    this.queued.add(event);
    return true;
  }

  /** The chunk, and after it each event that can follow. */
  pass(bytes: Uint8Array): Uint8Array {
    this.outlet.hasBegun = true;
    this.outlet.pass(bytes, {}, false);
    for (const event of this.queued) this.outlet.add(event);
    this.queued.clear();
    return joined(this.pieces.splice(0));
  }
}
