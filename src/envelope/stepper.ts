// Steps over one JSON value, checking every byte and building nothing.
import { EVENT, FIRST_EVENT, IN_STRING, NEXT, STATE } from "./grammar.js";

export const MAX_DEPTH = 512;
/** After this many bytes, a string that is still open is taken several bytes at a time. */
const STRETCH = 128;

// V8 reads an imported name anew at each use, and folds only a module's own constants into its code.
const next = NEXT;
const firstEvent = FIRST_EVENT;
const { close, openArray, openObject } = EVENT;
const { afterItem, afterMember, firstItem, firstKey } = STATE;

export type Progress = "done" | "paused" | "syntax" | "depth";

/** Sets the top bit of the first byte in `word` that is a quote, a backslash or a control character. */
function specialBytes(word: number): number {
  // XOR 2 moves the quote down beside the control characters, so one subtraction finds both.
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
}

/** Goes as far as the string's `state` would stay the same: over plain bytes and escapes of one letter. */
function skipText(words: DataView, state: number, start: number, end: number): number {
  const escaped = next[state + 0x5c] as number;
  let offset = start;
  for (const last = end - 9; offset <= last; ) {
    const low = specialBytes(words.getInt32(offset, true));
    const high = specialBytes(words.getInt32(offset + 4, true));
    if ((low | high) === 0) {
      offset += 8;
      continue;
    }
    const found = low !== 0 ? low : high;
    offset += (low !== 0 ? 0 : 4) + ((31 - Math.clz32(found & -found)) >> 3);
    if (words.getUint8(offset) !== 0x5c || next[escaped + words.getUint8(offset + 1)] !== state) break;
    offset += 2;
  }
  return offset;
}

export class Stepper {
  /** After a fault, the byte at fault. */
  offset = 0;
  private state: number = STATE.start;
  private maxDepth = MAX_DEPTH;
  /** For each open container, the state after a value in it. */
  private readonly open: number[] = [];
  /** Made for the first long string. Most envelopes have none. */
  private words: DataView | undefined;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly depthLimit: number = MAX_DEPTH,
  ) {}

  /** A value starts at `offset`, inside `depth` containers. */
  begin(depth: number): void {
    this.state = STATE.start;
    this.maxDepth = this.depthLimit - depth;
  }

  advance(pauseAt: number): Progress {
    const { length } = this.bytes;
    const end = Math.min(pauseAt, length);
    while (this.offset < end) {
      const progress = this.follow(Math.min(this.offset + STRETCH, end));
      if (progress !== "paused") return progress;
      if (!IN_STRING.has(this.state)) continue;
      this.words ??= new DataView(this.bytes.buffer, this.bytes.byteOffset, length);
      this.offset = skipText(this.words, this.state, this.offset, end);
    }
    if (end < length) return "paused";
    return NEXT[this.state] === EVENT.doneBefore ? "done" : "syntax";
  }

  private follow(end: number): Progress {
    const { bytes, open } = this;
    // `| 0` keeps both in registers as plain integers.
    let offset = this.offset | 0;
    let state = this.state | 0;
    for (; offset < end; offset++) {
      state = next[(state + (bytes[offset] as number)) | 0] as number;
      if (state < firstEvent) continue;
      if (state === close && open.pop() !== undefined && open.length > 0) {
        state = (open[open.length - 1] as number) | 0;
      } else if ((state === openArray || state === openObject) && open.length < this.maxDepth) {
        open.push(state === openArray ? afterItem : afterMember);
        state = state === openArray ? firstItem : firstKey;
      } else {
        return this.end(state, offset);
      }
    }
    this.offset = offset;
    this.state = state;
    return "paused";
  }

  private end(event: number, offset: number): Progress {
    const isLastByte = event === EVENT.close || event === EVENT.done;
    this.offset = isLastByte ? offset + 1 : offset;
    if (isLastByte || event === EVENT.doneBefore) return "done";
    return event === EVENT.broken ? "syntax" : "depth";
  }
}
