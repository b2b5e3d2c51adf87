import { byteAt } from "./bytes.js";
import type { Key } from "./keys.js";

export type Kind = "object" | "array" | "string" | "number" | "boolean" | "null";

const KIND_BY_FIRST_CHARACTER: Readonly<Record<string, Kind>> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

const utf8 = new TextDecoder();

/** Where the value of a watched key lies in the body. Nothing is decoded until it is asked for. */
export class Member {
  start = 0;
  /** Zero while the scanner has not reached the end of the value. */
  end = 0;
  /** The key appears more than once; the offsets are those of the last. */
  repeated = false;
  /** The key appears in another letter case. */
  folded = false;
  readonly inside: Member[] = [];

  constructor(
    readonly key: Key,
    private readonly bytes: Uint8Array,
  ) {}

  get(name: string): Member | undefined {
    return this.inside.find((member) => member.key.name === name);
  }

  /** Parsers disagree on which value this key has, or on whether it is there. */
  get ambiguous(): boolean {
    return this.repeated || this.folded;
  }

  get kind(): Kind {
    return KIND_BY_FIRST_CHARACTER[String.fromCharCode(byteAt(this.bytes, this.start))] ?? "number";
  }

  get byteLength(): number {
    return this.end - this.start;
  }

  /** The value as it was written. */
  json(): string {
    return utf8.decode(this.bytes.subarray(this.start, this.end));
  }

  /** The value, if it is a string. */
  string(): string | undefined {
    return this.kind === "string" ? (JSON.parse(this.json()) as string) : undefined;
  }
}
