const SENTINEL = /^=\?base64\?(.*)\?=$/;

/** Whether an `Mcp-Name` header, plain or in its `=?base64?...?=` form, says `value`. */
export function nameHeaderSays(header: string, value: string): boolean {
  const encoded = SENTINEL.exec(header)?.[1];
  // Encoding the value, rather than decoding the header, also turns away bad padding and stray characters.
  return encoded === undefined ? header === value : encoded === Buffer.from(value).toString("base64");
}
