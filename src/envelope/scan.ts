import { isUtf8 } from "node:buffer";
import { byteAt, CLOSE_OBJECT, COLON, COMMA, OPEN_OBJECT, QUOTE, skipSpace } from "./bytes.js";
import { type Key, spellingOf } from "./keys.js";
import { Member } from "./member.js";
import type { Sliced } from "./sliced.js";
import { type Progress, Stepper } from "./stepper.js";

const BYTES_PER_STEP = 256 * 1024;

export type Fault = { readonly kind: "encoding" } | { readonly kind: "syntax" | "depth"; readonly offset: number };

export interface Scan {
  /** The document's value, with the watched keys that were found in it. After a fault, those found so far. */
  readonly root: Member;
  readonly fault: Fault | undefined;
}

/** Checks all of `bytes` against UTF-8 and the JSON grammar, and finds the keys inside `watched`. */
export function* scan(bytes: Uint8Array, watched: Key, bytesPerStep: number = BYTES_PER_STEP): Sliced<Scan> {
  const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const scanner = new Scanner(buffer, watched);
  const { root, stepper } = scanner;
  if (!isUtf8(bytes)) return { root, fault: { kind: "encoding" } };
  for (;;) {
    const progress = scanner.advance(stepper.offset + bytesPerStep);
    if (progress !== "paused")
      return { root, fault: progress === "done" ? undefined : { kind: progress, offset: stepper.offset } };
    yield;
  }
}

/** Walks the objects that have watched keys. Every key and every other value goes to the stepper. */
class Scanner {
  readonly root: Member;
  readonly stepper: Stepper;
  /** The objects that are being walked, outermost first. */
  private readonly open: Member[] = [];
  /** Where the key that the stepper is in begins, or -1 if it is in a value. */
  private keyStart = -1;
  /** The value that the stepper is in, if it is watched. */
  private member: Member | undefined;

  constructor(
    private readonly bytes: Buffer,
    watched: Key,
  ) {
    const hasByteOrderMark = byteAt(bytes, 0) === 0xef && byteAt(bytes, 1) === 0xbb && byteAt(bytes, 2) === 0xbf;
    this.root = new Member(watched, bytes);
    this.stepper = new Stepper(bytes);
    this.stepper.offset = hasByteOrderMark ? 3 : 0;
    this.beginValue(this.root);
  }

  advance(pauseAt: number): Progress {
    for (;;) {
      const progress = this.stepper.advance(pauseAt);
      if (progress !== "done") return progress;
      const result = this.keyStart < 0 ? this.afterValue() : this.afterKey();
      if (result) return result;
    }
  }

  /** The next byte that is not white space. */
  private peek(): number {
    this.stepper.offset = skipSpace(this.bytes, this.stepper.offset);
    return byteAt(this.bytes, this.stepper.offset);
  }

  private take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.stepper.offset++;
    return true;
  }

  private beginValue(member: Member | undefined): void {
    const { stepper, bytes } = this;
    const isObject = this.peek() === OPEN_OBJECT;
    if (member) {
      member.start = stepper.offset;
      member.end = 0;
    }
    this.member = member;
    this.keyStart = -1;
    stepper.begin(this.open.length);
    // An object that is empty or broken has no key to find.
    if (!isObject || !member?.key.inside.length || byteAt(bytes, skipSpace(bytes, stepper.offset + 1)) !== QUOTE)
      return;
    this.open.push(member);
    stepper.offset++;
    this.beginKey();
  }

  private beginKey(): Progress | undefined {
    if (this.peek() !== QUOTE) return "syntax";
    this.keyStart = this.stepper.offset;
    this.stepper.begin(0);
    return undefined;
  }

  private afterKey(): Progress | undefined {
    const keyEnd = this.stepper.offset;
    if (!this.take(COLON)) return "syntax";
    this.beginValue(this.memberFor(this.keyStart + 1, keyEnd - 1));
    return undefined;
  }

  private afterValue(): Progress | undefined {
    for (let { member } = this; ; member = this.open.pop()) {
      if (member) member.end = this.stepper.offset;
      if (this.open.length === 0)
        return this.peek() === 0 && this.stepper.offset === this.bytes.length ? "done" : "syntax";
      if (this.take(COMMA)) return this.beginKey();
      if (!this.take(CLOSE_OBJECT)) return "syntax";
    }
  }

  private memberFor(start: number, end: number): Member | undefined {
    const parent = this.open[this.open.length - 1] as Member;
    for (const key of parent.key.inside) {
      const spelling = spellingOf(this.bytes, start, end, key.name);
      if (spelling === "different") continue;
      const earlier = parent.get(key.name);
      const member = earlier ?? new Member(key, this.bytes);
      if (earlier) member.repeated = true;
      else parent.inside.push(member);
      member.folded ||= spelling === "folded";
      return member;
    }
    return undefined;
  }
}
