export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const LOWER_U = 0x75;
export const LOWER_CASE_BIT = 0x20;

/** Zero past the end, which no rule accepts. One read out of bounds would make V8 slow this code down for good. */
export function byteAt(bytes: Uint8Array, offset: number): number {
  return offset < bytes.length ? (bytes[offset] as number) : 0;
}

export function isSpace(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);
}

export function isOpener(byte: number): boolean {
  return byte === OPEN_OBJECT || byte === OPEN_ARRAY;
}

export function isCloser(byte: number): boolean {
  return byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
}

export function skipSpace(bytes: Uint8Array, start: number): number {
  let offset = start;
  while (isSpace(byteAt(bytes, offset))) offset++;
  return offset;
}

/** Unlike `Buffer.concat`, it does not copy a part that is alone. */
export function joined(parts: readonly Uint8Array[]): Buffer {
  const [only] = parts;
  return parts.length === 1 && only instanceof Buffer ? only : Buffer.concat(parts);
}
