import { BACKSLASH, COMMA, isCloser, isOpener, isSpace, QUOTE } from "./bytes.js";

const utf8 = new TextDecoder();

/** Finds the end of one JSON value as it streams by, from its quotes and brackets alone, and keeps it if it is short. */
export class PassingValue {
  isComplete = false;
  private depth = 0;
  private inString = false;
  private isEscaped = false;
  private length = 0;
  private readonly kept: Uint8Array[] = [];

  constructor(private readonly maxKeptBytes: number) {}

  /** Returns the offset of the first byte that is no part of the value. */
  read(bytes: Uint8Array, start: number): number {
    const end = this.findEnd(bytes, start);
    this.isComplete = end !== undefined;
    const part = bytes.subarray(start, end);
    this.length += part.length;
    // A copy, because a view would keep the whole chunk alive.
    if (this.length <= this.maxKeptBytes) this.kept.push(Buffer.from(part));
    return start + part.length;
  }

  /** Undefined if the value was too long to keep. */
  text(): string | undefined {
    return this.length <= this.maxKeptBytes ? utf8.decode(Buffer.concat(this.kept)) : undefined;
  }

  private findEnd(bytes: Uint8Array, start: number): number | undefined {
    for (let offset = start; offset < bytes.length; offset++) {
      const byte = bytes[offset] as number;
      if (this.inString) {
        this.inString = this.isEscaped || byte !== QUOTE;
        this.isEscaped = !this.isEscaped && byte === BACKSLASH;
        if (!this.inString && this.depth === 0) return offset + 1;
      } else if (byte === QUOTE) {
        this.inString = true;
      } else if (isOpener(byte)) {
        this.depth++;
      } else if (this.depth === 0) {
        // Only the byte after a number or a word shows that it has ended.
        if (byte === COMMA || isCloser(byte) || isSpace(byte)) return offset;
      } else if (isCloser(byte) && --this.depth === 0) {
        return offset + 1;
      }
    }
    return undefined;
  }
}
