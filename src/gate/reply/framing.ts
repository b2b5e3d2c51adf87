// Finds the JSON documents in a response, at any split into chunks, and holds none of its bytes.
// SSE libraries collect each event whole, and cannot say at which byte it ends.
import type { Outline } from "../../envelope/outline.js";

/** A stretch of a chunk. Joined, the pieces are the chunk. */
export interface Piece {
  readonly bytes: Uint8Array;
  /** The document that this piece completes. */
  readonly document: Outline | undefined;
  /** No document is unfinished at its end. */
  readonly settled: boolean;
}

export interface Framing {
  /** The document that is unfinished. */
  readonly outline: Outline | undefined;
  split(chunk: Uint8Array, isLast: boolean): Iterable<Piece>;
  /** A document as it goes on the wire. */
  frame(json: string): string;
}

export class JsonFraming implements Framing {
  outline: Outline | undefined;

  constructor(private readonly begin: () => Outline) {}

  /** A reply that ends in trailers has no last chunk, so the closing bracket counts as well. */
  split(bytes: Uint8Array, isLast: boolean): Piece[] {
    const outline = this.outline ?? this.begin();
    outline.push(bytes);
    const settled = isLast || outline.isComplete || outline.isEmpty;
    this.outline = settled ? undefined : outline;
    return [{ bytes, document: settled && !outline.isEmpty ? outline : undefined, settled }];
  }

  frame(json: string): string {
    return json;
  }
}

const [LF, CR, COLON] = [0x0a, 0x0d, 0x3a];
const DATA_FIELD = /^(\xef\xbb\xbf)?data$/;
/** Longer than `data` with a byte order mark. */
const MAX_FIELD_NAME = 8;

function endOfLine(bytes: Uint8Array, start: number): number {
  let offset = start;
  while (offset < bytes.length && bytes[offset] !== LF && bytes[offset] !== CR) offset++;
  return offset;
}

export class EventFraming implements Framing {
  /** The data of the event so far. The line ends between its lines are white space to JSON. */
  outline: Outline | undefined;
  private name = "";
  private state: "name" | "data" | "ignored" = "name";
  private afterCr = false;

  constructor(private readonly begin: () => Outline) {}

  *split(chunk: Uint8Array, isLast: boolean): Iterable<Piece> {
    let start = 0;
    for (let offset = 0; offset < chunk.length; ) {
      const isSecondHalf = this.afterCr && chunk[offset] === LF;
      const end = endOfLine(chunk, offset);
      this.readLine(chunk.subarray(offset, end));
      this.afterCr = chunk[end] === CR;
      offset = end + 1;
      if (end === chunk.length) break;
      const document = isSecondHalf ? undefined : this.endLine();
      if (this.outline) continue;
      yield { bytes: chunk.subarray(start, offset), document, settled: true };
      start = offset;
    }
    // Some clients also take an event that the stream ends in the middle of.
    if (isLast) yield { bytes: chunk.subarray(start), document: this.take(), settled: true };
    else if (start < chunk.length) yield { bytes: chunk.subarray(start), document: undefined, settled: false };
  }

  frame(json: string): string {
    return `data: ${json}\n\n`;
  }

  private readLine(bytes: Uint8Array): void {
    let offset = 0;
    while (this.state === "name" && offset < bytes.length) {
      const byte = bytes[offset++] as number;
      if (byte === COLON) this.state = DATA_FIELD.test(this.name) ? "data" : "ignored";
      else if (this.name.length < MAX_FIELD_NAME) this.name += String.fromCharCode(byte);
    }
    if (this.state !== "data") return;
    this.outline ??= this.begin();
    this.outline.push(bytes.subarray(offset));
  }

  private endLine(): Outline | undefined {
    const isBlank = this.state === "name" && this.name === "";
    [this.name, this.state] = ["", "name"];
    return isBlank ? this.take() : undefined;
  }

  private take(): Outline | undefined {
    const { outline } = this;
    this.outline = undefined;
    return outline?.isEmpty ? undefined : outline;
  }
}
