import { byteAt } from "./bytes.js";
import type { Key } from "./keys.js";
import { stringAt } from "./string-at.js";

export type Kind = "object" | "array" | "string" | "number" | "boolean" | "null";

const KIND_BY_FIRST_CHARACTER: Readonly<Record<string, Kind>> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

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
    private readonly bytes: Buffer,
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
    return this.bytes.toString("utf8", this.start, this.end);
  }

  /** The whole body, with `json` in place of this value. */
  replacedBy(json: string): Buffer {
    return Buffer.concat([this.bytes.subarray(0, this.start), Buffer.from(json), this.bytes.subarray(this.end)]);
  }

  /** The value, if it is a string. */
  string(): string | undefined {
    return this.kind === "string" ? stringAt(this.bytes, this.start, this.end) : undefined;
  }
}
