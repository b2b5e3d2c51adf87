// Says what each stretch of a response is, at any split into chunks, and holds none of its bytes.
// SSE libraries collect each event whole, and cannot say at which byte it ends.
import { COLON, isOpener, isSpace } from "../../envelope/bytes.js";

/** A stretch of a chunk. Joined, the pieces are the chunk. */
export interface Piece {
  /**
   * - `data`: JSON, or the value of an event's `data` line.
   * - `lead`: the start of a line that is, or may turn out to be, a `data` line.
   * - `id`: the value of an event's `id` line.
   * - `end`: the blank line that ends an event.
   * - `frame`: any other part of an event stream, and white space at the start.
   * - `text`: neither JSON nor a line of an event stream.
   */
  readonly kind: "data" | "lead" | "id" | "end" | "frame" | "text";
  readonly bytes: Uint8Array;
  /** Set on the end of an `id` line. */
  readonly eventId?: string | undefined;
  /** Set on the end of an `event` line. */
  readonly eventName?: string | undefined;
}

type Line = "undecided" | "data" | "id" | "event" | "frame" | "text";

const LF = 0x0a;
const CR = 0x0d;
const BYTE_ORDER_MARK: ReadonlySet<number> = new Set([0xef, 0xbb, 0xbf]);
const FIELD_NAME = /^[\w-]{0,64}$/;
const MAX_VALUE_BYTES = 8 * 1024;

/** By the name of its field. A comment has none. */
const LINES: ReadonlyMap<string, Line> = new Map([
  ["data", "data"],
  ["id", "id"],
  ["event", "event"],
  ["retry", "frame"],
  ["", "frame"],
]);

/** Finds each next `byte` in a chunk, and searches no stretch twice. With none left, it gives the chunk's length. */
function finderOf(byte: number, chunk: Uint8Array): (start: number) => number {
  let found = -1;
  return (start) => {
    if (found >= start) return found;
    const index = chunk.indexOf(byte, start);
    found = index < 0 ? chunk.length : index;
    return found;
  };
}

class EventLines {
  private line: Line = "undecided";
  private name = "";
  /** Of an `id` or `event` line. */
  private value = Buffer.alloc(0);
  private afterCr = false;

  /** `unknownField` is what a line with a field that SSE does not define counts as. */
  constructor(private readonly unknownField: Line) {}

  *split(chunk: Uint8Array, isLast: boolean): Iterable<Piece> {
    const nextLf = finderOf(LF, chunk);
    const nextCr = finderOf(CR, chunk);
    for (let offset = 0; offset < chunk.length; ) {
      const end = Math.min(nextLf(offset), nextCr(offset));
      if (end > offset) yield* this.readLine(chunk.subarray(offset, end));
      if (end === chunk.length) break;
      yield this.endLine(chunk.subarray(end, end + 1));
      offset = end + 1;
    }
    if (isLast && this.name !== "" && this.line === "undecided") yield this.endLine(new Uint8Array());
  }

  private *readLine(bytes: Uint8Array): Iterable<Piece> {
    this.afterCr = false;
    const valueStart = this.line === "undecided" ? this.readName(bytes) : 0;
    const value = bytes.subarray(valueStart);
    if ((this.line === "id" || this.line === "event") && this.value.length <= MAX_VALUE_BYTES) {
      this.value = Buffer.concat([this.value, value]);
    }
    if (this.line === "data" || this.line === "id") {
      if (valueStart > 0) yield { kind: this.line === "id" ? "frame" : "lead", bytes: bytes.subarray(0, valueStart) };
      if (value.length > 0) yield { kind: this.line, bytes: value };
    } else if (this.line === "undecided") yield { kind: "lead", bytes };
    else yield { kind: this.line === "text" ? "text" : "frame", bytes };
  }

  /** Reads until it is known what kind of line this is. Returns how many bytes that took. */
  private readName(bytes: Uint8Array): number {
    let offset = 0;
    while (this.line === "undecided" && offset < bytes.length) {
      const byte = bytes[offset++] as number;
      if (byte === COLON) this.line = LINES.get(this.name) ?? this.unknownField;
      else this.name += String.fromCharCode(byte);
      if (!FIELD_NAME.test(this.name)) this.line = "text";
    }
    return offset;
  }

  private endLine(bytes: Uint8Array): Piece {
    const isRestOfCrLf = this.afterCr && bytes[0] === LF;
    const isBlank = this.line === "undecided" && this.name === "" && !isRestOfCrLf;
    // A line with no colon is a field with no value.
    const line = this.line === "undecided" ? (LINES.get(this.name) ?? "text") : this.line;
    const isKeptId = line === "id" && this.value.length <= MAX_VALUE_BYTES;
    const eventId = isKeptId ? this.value.toString().trim() : undefined;
    const eventName = line === "event" ? this.value.toString().trim() : undefined;
    this.afterCr = bytes[0] === CR;
    this.line = "undecided";
    this.name = "";
    this.value = this.value.subarray(0, 0);
    if (isBlank) return { kind: "end", bytes };
    return { kind: line === "text" ? "text" : "frame", bytes, eventId, eventName };
  }
}

/** A response is JSON or an event stream by its first byte, whatever its Content-Type says. */
export class Framing {
  /** Undefined until that byte has come. */
  kind: "json" | "events" | undefined;
  private readonly lines: EventLines;

  constructor(isTypedAsStream: boolean) {
    // SSE clients skip a field that they do not know. In a response of another type, it shows that this is no stream.
    this.lines = new EventLines(isTypedAsStream ? "frame" : "text");
  }

  *split(chunk: Uint8Array, isLast: boolean): Iterable<Piece> {
    let rest = chunk;
    if (this.kind === undefined) {
      const first = chunk.findIndex((byte) => !isSpace(byte) && !BYTE_ORDER_MARK.has(byte));
      rest = chunk.subarray(first < 0 ? chunk.length : first);
      if (rest.length < chunk.length) yield { kind: "frame", bytes: chunk.subarray(0, chunk.length - rest.length) };
      if (rest.length > 0) this.kind = isOpener(rest[0] as number) ? "json" : "events";
    }
    if (this.kind === "events") yield* this.lines.split(rest, isLast);
    else if (rest.length > 0) yield { kind: "data", bytes: rest };
  }
}
