// JSON's scalar tokens, stepped over without building anything.
// Each `endOf...` returns the offset after the token, or the complement (~) of the offset where the grammar broke.

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const PLUS = 0x2b;
const DOT = 0x2e;
const ZERO = 0x30;
const LOWER_E = 0x65;
export const LOWER_U = 0x75;
export const LOWER_CASE_BIT = 0x20;
const LONG_STRETCH = 64;

function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const character of characters) set[character.charCodeAt(0)] = 1;
  return set;
}

const SHORT_ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet("0123456789abcdefABCDEF");

/** Zero past the end, which no rule accepts. One read out of bounds would make V8 slow this code down for good. */
export function byteAt(bytes: Uint8Array, offset: number): number {
  return offset < bytes.length ? (bytes[offset] as number) : 0;
}

export function skipSpace(bytes: Uint8Array, start: number): number {
  let offset = start;
  for (;;) {
    const byte = byteAt(bytes, offset);
    if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return offset;
    offset++;
  }
}

/** Sets the top bit of the first byte in `word` that is a quote, a backslash or a control character. */
function specialBytes(word: number): number {
  // XOR 2 moves the quote down beside the control characters, so one subtraction finds both.
  return (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
}

/** Steps over a long plain stretch, such as base64, sixteen bytes at a time. */
function skipPlainBlocks(words: DataView, start: number, length: number): number {
  let offset = start;
  for (const last = length - 16; offset <= last; offset += 16) {
    const first = specialBytes(words.getInt32(offset, true)) | specialBytes(words.getInt32(offset + 4, true));
    const second = specialBytes(words.getInt32(offset + 8, true)) | specialBytes(words.getInt32(offset + 12, true));
    if ((first | second) !== 0) break;
  }
  return offset;
}

function nextSpecialByte(bytes: Uint8Array, words: DataView, start: number): number {
  let offset = start;
  for (const last = bytes.length - 4; offset <= last; ) {
    const found = specialBytes(words.getInt32(offset, true));
    if (found !== 0) return offset + ((31 - Math.clz32(found & -found)) >> 3);
    offset = offset - start === LONG_STRETCH ? skipPlainBlocks(words, offset + 4, bytes.length) : offset + 4;
  }
  while (offset < bytes.length && (specialBytes(byteAt(bytes, offset)) & 0x80) === 0) offset++;
  return offset;
}

/** `start` is the opening quote; `words` is a view of the same bytes. */
export function endOfString(bytes: Uint8Array, words: DataView, start: number): number {
  let offset = start + 1;
  for (;;) {
    offset = nextSpecialByte(bytes, words, offset);
    const byte = byteAt(bytes, offset);
    if (byte === QUOTE) return offset + 1;
    if (byte !== BACKSLASH) return ~offset;
    const escaped = byteAt(bytes, offset + 1);
    if (SHORT_ESCAPES[escaped] === 1) offset += 2;
    else if (escaped === LOWER_U && areFourHexDigits(bytes, offset + 2)) offset += 6;
    else return ~offset;
  }
}

function areFourHexDigits(bytes: Uint8Array, start: number): boolean {
  for (let offset = start; offset < start + 4; offset++) {
    if (HEX_DIGITS[byteAt(bytes, offset)] === 0) return false;
  }
  return true;
}

function endOfDigits(bytes: Uint8Array, start: number): number {
  let offset = start;
  while ((byteAt(bytes, offset) - ZERO) >>> 0 <= 9) offset++;
  return offset === start ? ~start : offset;
}

function endOfNumber(bytes: Uint8Array, start: number): number {
  let offset = byteAt(bytes, start) === MINUS ? start + 1 : start;
  offset = byteAt(bytes, offset) === ZERO ? offset + 1 : endOfDigits(bytes, offset);
  if (offset >= 0 && byteAt(bytes, offset) === DOT) offset = endOfDigits(bytes, offset + 1);
  if (offset >= 0 && (byteAt(bytes, offset) | LOWER_CASE_BIT) === LOWER_E) {
    const sign = byteAt(bytes, offset + 1);
    offset = endOfDigits(bytes, sign === PLUS || sign === MINUS ? offset + 2 : offset + 1);
  }
  return offset;
}

const asWord = (text: string): number => Buffer.from(text).readInt32LE();
const TRUE = asWord("true");
const NULL = asWord("null");
const FALS = asWord("fals");

/** A number, `true`, `false` or `null`. */
export function endOfBareValue(bytes: Uint8Array, words: DataView, start: number): number {
  if (byteAt(bytes, start) <= ZERO + 9) return endOfNumber(bytes, start);
  const word = start + 4 <= bytes.length ? words.getInt32(start, true) : 0;
  if (word === TRUE || word === NULL) return start + 4;
  return word === FALS && byteAt(bytes, start + 4) === LOWER_E ? start + 5 : ~start;
}
