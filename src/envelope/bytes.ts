export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const LOWER_U = 0x75;
export const LOWER_CASE_BIT = 0x20;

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
