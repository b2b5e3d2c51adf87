import { BACKSLASH, byteAt, LOWER_CASE_BIT, LOWER_U } from "./bytes.js";

/** A key to look out for, and the keys to look out for in its value. */
export interface Key {
  readonly name: string;
  readonly inside: readonly Key[];
  /** Keeps an outline from looking into the objects of an array that stands in its place. */
  readonly isOnlyInObject?: boolean;
  /** An outline also takes each key with the same loose form for this one. */
  readonly isLoose?: boolean;
  /** An outline notes the value's kind as soon as it begins, and keeps nothing of it. */
  readonly isOnlyNoted?: boolean;
  /** Gives the JSON that takes the value's place as it streams by. It gets undefined for a value too long to keep. */
  readonly replace?: (json: string | undefined) => string;
}

export function key(name: string, ...inside: Key[]): Key {
  return { name, inside };
}

/** Characters outside ASCII that Go, Java or .NET take for an ASCII letter when they ignore case. */
const FOLDS_TO_ASCII: ReadonlyMap<number, number> = new Map([
  [0x017f, 0x73], // long s
  [0x212a, 0x6b], // Kelvin sign
  [0x0130, 0x69], // dotted capital I
  [0x0131, 0x69], // dotless i
]);

/** By the letter after the backslash. Any other short escape stands for that letter itself. */
const ESCAPED_CONTROLS: ReadonlyMap<string, string> = new Map(
  Object.entries({ b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" }),
);

export type Spelling = "exact" | "folded" | "different";

/** Compares the valid JSON string content in [start, end) with `name`, escapes decoded, and builds no string. */
export function spellingOf(bytes: Uint8Array, start: number, end: number, name: string): Spelling {
  let spelling: Spelling = "exact";
  let offset = start;
  for (let index = 0; index < name.length; index++) {
    if (offset >= end) return "different";
    const width = widthAt(bytes, offset);
    const character = characterAt(bytes, offset, width);
    // A character of four bytes is two units of `name`, which an escape would spell one by one.
    const expected = character > 0xffff ? (name.codePointAt(index++) ?? 0) : name.charCodeAt(index);
    if (character !== expected) {
      const folded = character < 0x80 ? character | LOWER_CASE_BIT : FOLDS_TO_ASCII.get(character);
      if (folded !== (expected | LOWER_CASE_BIT)) return "different";
      spelling = "folded";
    }
    offset += width;
  }
  return offset === end ? spelling : "different";
}

function widthAt(bytes: Uint8Array, offset: number): number {
  const byte = byteAt(bytes, offset);
  if (byte === BACKSLASH) return byteAt(bytes, offset + 1) === LOWER_U ? 6 : 2;
  if (byte < 0x80) return 1;
  if (byte < 0xe0) return 2;
  return byte < 0xf0 ? 3 : 4;
}

function characterAt(bytes: Uint8Array, offset: number, width: number): number {
  if (width === 1) return byteAt(bytes, offset);
  if (width === 6) {
    let unit = 0;
    for (let index = 2; index < 6; index++) {
      const digit = byteAt(bytes, offset + index);
      unit = (unit << 4) | ((digit & 0xf) + (digit >> 6) * 9);
    }
    return unit;
  }
  if (byteAt(bytes, offset) === BACKSLASH) {
    const letter = byteAt(bytes, offset + 1);
    return ESCAPED_CONTROLS.get(String.fromCharCode(letter))?.charCodeAt(0) ?? letter;
  }
  let point = byteAt(bytes, offset) & (0x7f >> width);
  for (let index = 1; index < width; index++) point = (point << 6) | (byteAt(bytes, offset + index) & 0x3f);
  return point;
}
