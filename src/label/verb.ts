import type { Headers } from "../extproc/exchange.js";

/** Servers answer HEAD by running the GET. */
export function verbOf(headers: Headers): string {
  const verb = headers.get(":method") ?? "";
  return verb === "HEAD" ? "GET" : verb;
}
