// JSON's grammar as a table: `NEXT[state + byte]` is the next state. Only brackets need more than the table.

/** From here up, a state is an event for the table's user. */
export const FIRST_EVENT = 0xff00;

export const EVENT = {
  broken: FIRST_EVENT,
  openArray: FIRST_EVENT + 1,
  openObject: FIRST_EVENT + 2,
  close: FIRST_EVENT + 3,
  /** The outermost value ends with this byte. */
  done: FIRST_EVENT + 4,
  /** It was a number, and ended before this byte. */
  doneBefore: FIRST_EVENT + 5,
} as const;

const ROW = 256;
const MAX_STATES = 96;
const SPACE = " \t\r\n";
const DIGITS = "0123456789";
const HEX_DIGITS = "0123456789abcdefABCDEF";

export const NEXT = new Uint16Array(MAX_STATES * ROW).fill(EVENT.broken);
let states = 0;

/** A new state, with the transitions of `like` if given. */
function state(like?: number): number {
  const row = states++ * ROW;
  if (like === EVENT.done) NEXT.fill(EVENT.doneBefore, row, row + ROW);
  else if (like !== undefined) NEXT.copyWithin(row, like, like + ROW);
  return row;
}

function on(from: number, characters: string, to: number = state()): number {
  for (const character of characters) NEXT[from + character.charCodeAt(0)] = to;
  return to;
}

function skippingSpace(): number {
  const row = state();
  return on(row, SPACE, row);
}

/** Returns the state inside the string, after the opening quote. */
function addString(from: number, after: number): number {
  const inside = on(from, '"');
  NEXT.fill(inside, inside + 0x20, inside + ROW);
  on(inside, '"', after);
  const escaped = on(inside, "\\");
  on(escaped, '"\\/bfnrt', inside);
  on(on(on(on(on(escaped, "u"), HEX_DIGITS), HEX_DIGITS), HEX_DIGITS), HEX_DIGITS, inside);
  return inside;
}

/** Only the byte after a number shows that it has ended, so its last states also act as `after`. */
function addNumber(from: number, after: number): void {
  const zero = state(after);
  const whole = state(after);
  const fraction = state(after);
  const exponent = state(after);
  for (const start of [from, on(from, "-")]) {
    on(start, DIGITS, whole);
    on(start, "0", zero);
  }
  const point = state();
  const e = state();
  for (const each of [zero, whole]) on(each, ".", point);
  for (const each of [zero, whole, fraction]) on(each, "eE", e);
  on(whole, DIGITS, whole);
  for (const each of [point, fraction]) on(each, DIGITS, fraction);
  for (const each of [e, on(e, "+-"), exponent]) on(each, DIGITS, exponent);
}

/** `after` must be complete by now. Returns the state inside a string. */
function addValue(from: number, after: number): number {
  on(from, "[", EVENT.openArray);
  on(from, "{", EVENT.openObject);
  for (const word of ["true", "false", "null"]) {
    on(
      [...word.slice(0, -1)].reduce((row, letter) => on(row, letter), from),
      word.slice(-1),
      after,
    );
  }
  addNumber(from, after);
  return addString(from, after);
}

/** The state after an opening bracket: as `entry`, but the container may be empty. */
function first(entry: number, closer: string): number {
  const row = state(entry);
  on(row, SPACE, row);
  on(row, closer, EVENT.close);
  return row;
}

function afterEntry(entry: number, closer: string): number {
  const row = skippingSpace();
  on(row, ",", entry);
  on(row, closer, EVENT.close);
  return row;
}

const start = state();
const item = skippingSpace();
const key = skippingSpace();
const colon = skippingSpace();
const member = skippingSpace();
const afterItem = afterEntry(item, "]");
const afterMember = afterEntry(key, "}");
on(colon, ":", member);

export const IN_STRING: ReadonlySet<number> = new Set([
  addValue(start, EVENT.done),
  addValue(item, afterItem),
  addString(key, colon),
  addValue(member, afterMember),
]);

export const STATE = { start, afterItem, afterMember, firstItem: first(item, "]"), firstKey: first(key, "}") } as const;
