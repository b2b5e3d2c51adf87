import { BACKSLASH, COMMA, isCloser, isOpener, isSpace, joined, QUOTE } from "./bytes.js";

const utf8 = new TextDecoder();

// V8 reads an imported name anew at each use, and folds only a module's own constants into its code.
const quote = QUOTE;
const backslash = BACKSLASH;
/** By byte, how it changes the depth outside a string. */
const DEPTH_CHANGE = Int8Array.from({ length: 256 }, (_, byte) => Number(isOpener(byte)) - Number(isCloser(byte)));

/** The offset after the closing quote. With none it is past the end: by two if the last byte begins an escape. */
function endOfString(bytes: Uint8Array, start: number): number {
  let offset = start;
  while (offset < bytes.length) {
    const byte = bytes[offset++];
    if (byte === quote) return offset;
    if (byte === backslash) offset++;
  }
  return offset + 1;
}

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
    // A part that has to wait is copied, because a view would keep the whole chunk alive.
    if (this.length <= this.maxKeptBytes) this.kept.push(this.isComplete ? part : Buffer.from(part));
    return start + part.length;
  }

  /** Undefined if the value was too long to keep. */
  text(): string | undefined {
    return this.length <= this.maxKeptBytes ? utf8.decode(joined(this.kept)) : undefined;
  }

  private findEnd(bytes: Uint8Array, start: number): number | undefined {
    let offset = start;
    while (offset < bytes.length) {
      if (this.inString) {
        offset = endOfString(bytes, this.isEscaped ? offset + 1 : offset);
        this.inString = offset > bytes.length;
        this.isEscaped = offset > bytes.length + 1;
        if (!this.inString && this.depth === 0) return offset;
        continue;
      }
      const byte = bytes[offset++] as number;
      const change = DEPTH_CHANGE[byte] as number;
      // Only the byte after a number or a word shows that it has ended.
      if (this.depth === 0 && (change < 0 || byte === COMMA || isSpace(byte))) return offset - 1;
      this.inString = byte === quote;
      this.depth += change;
      if (change < 0 && this.depth === 0) return offset;
    }
    return undefined;
  }
}
