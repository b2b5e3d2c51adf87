import { isUtf8 } from "node:buffer";
import { type Key, spellingOf } from "./keys.js";
import { Member } from "./member.js";
import type { Steps } from "./steps.js";
import { byteAt, endOfBareValue, endOfString, QUOTE, skipSpace } from "./tokens.js";

export const MAX_DEPTH = 512;
const BYTES_PER_STEP = 256 * 1024;

const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_ARRAY = 0x5b;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** In ASCII, each closing bracket comes two after its opening one. */
const TO_CLOSER = 2;

export type Fault = { readonly kind: "encoding" } | { readonly kind: "syntax" | "depth"; readonly offset: number };

export interface Scan {
  /** The document's value, with the watched keys that were found in it. After a fault, those found so far. */
  readonly root: Member;
  readonly fault: Fault | undefined;
}

/** Checks all of `bytes` against UTF-8 and the JSON grammar, and finds the keys inside `watched`. */
export function* scan(bytes: Uint8Array, watched: Key, bytesPerStep: number = BYTES_PER_STEP): Steps<Scan> {
  const scanner = new Scanner(bytes, watched);
  if (!isUtf8(bytes)) return { root: scanner.root, fault: { kind: "encoding" } };
  for (;;) {
    const outcome = scanner.advance(bytesPerStep);
    if (outcome !== "paused") return { root: scanner.root, fault: outcome === "valid" ? undefined : outcome };
    yield;
  }
}

const syntaxFault = (offset: number): Fault => ({ kind: "syntax", offset });

class Scanner {
  readonly root: Member;
  private readonly words: DataView;
  /** The closing bracket of each open container, by depth from 1. */
  private readonly closers: number[] = [0];
  /** The watched members whose values are being read, by the depth of those values. */
  private readonly open: Member[];
  private offset: number;
  private depth = 0;

  constructor(
    private readonly bytes: Uint8Array,
    watched: Key,
  ) {
    const hasByteOrderMark = byteAt(bytes, 0) === 0xef && byteAt(bytes, 1) === 0xbb && byteAt(bytes, 2) === 0xbf;
    this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.offset = skipSpace(bytes, hasByteOrderMark ? 3 : 0);
    this.root = new Member(watched, bytes);
    this.root.start = this.offset;
    this.open = [this.root];
  }

  /** Each turn of the loop reads one entry: its key if it is in an object, its value, and the brackets that follow. */
  advance(budget: number): Fault | "valid" | "paused" {
    const { bytes, words, closers, open } = this;
    let { offset, depth } = this;
    for (const pauseAt = offset + budget; offset < pauseAt; ) {
      if (closers[depth] === CLOSE_OBJECT) {
        const keyStart = offset;
        const keyEnd = byteAt(bytes, offset) === QUOTE ? endOfString(bytes, words, offset) : ~offset;
        if (keyEnd < 0) return syntaxFault(~keyEnd);
        offset = skipSpace(bytes, keyEnd);
        if (byteAt(bytes, offset) !== COLON) return syntaxFault(offset);
        offset = skipSpace(bytes, offset + 1);
        if (depth === open.length) this.noteKey(keyStart + 1, keyEnd - 1, offset);
      }

      const first = byteAt(bytes, offset);
      if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
        if (depth === MAX_DEPTH) return { kind: "depth", offset };
        offset = skipSpace(bytes, offset + 1);
        if (byteAt(bytes, offset) !== first + TO_CLOSER) {
          closers[++depth] = first + TO_CLOSER;
          continue;
        }
        offset++;
      } else {
        offset = first === QUOTE ? endOfString(bytes, words, offset) : endOfBareValue(bytes, words, offset);
        if (offset < 0) return syntaxFault(~offset);
      }

      for (; ; depth--, offset++) {
        if (depth < open.length) (open.pop() as Member).end = offset;
        offset = skipSpace(bytes, offset);
        if (depth === 0) return offset === bytes.length ? "valid" : syntaxFault(offset);
        const next = byteAt(bytes, offset);
        if (next === COMMA) break;
        if (next !== closers[depth]) return syntaxFault(offset);
      }
      offset = skipSpace(bytes, offset + 1);
    }
    this.offset = offset;
    this.depth = depth;
    return "paused";
  }

  private noteKey(start: number, end: number, valueStart: number): void {
    const parent = this.open[this.open.length - 1] as Member;
    for (const key of parent.key.inside) {
      const spelling = spellingOf(this.bytes, start, end, key.name);
      if (spelling === "different") continue;
      const earlier = parent.get(key.name);
      const member = earlier ?? new Member(key, this.bytes);
      if (earlier) member.repeated = true;
      else parent.inside.push(member);
      member.folded ||= spelling === "folded";
      member.start = valueStart;
      member.end = 0;
      this.open.push(member);
      return;
    }
  }
}
