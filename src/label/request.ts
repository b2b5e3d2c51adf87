/** Lower-case names, pseudo-headers included. A repeated header's values are joined with commas. */
export type Headers = ReadonlyMap<string, string>;

/** All that is known of a request before its body. */
export interface RequestHead {
  readonly headers: Headers;
  /** A body or trailers follow. */
  readonly continues: boolean;
  /** The whole body is shown to us before any of it is forwarded. */
  readonly buffered: boolean;
}

export function addHeader(headers: Map<string, string>, name: string, value: string): void {
  const earlier = headers.get(name);
  headers.set(name, earlier === undefined ? value.trim() : `${earlier},${value.trim()}`);
}

/** Servers answer HEAD by running the GET. */
export function verbOf(headers: Headers): string {
  const verb = headers.get(":method") ?? "";
  return verb === "HEAD" ? "GET" : verb;
}
