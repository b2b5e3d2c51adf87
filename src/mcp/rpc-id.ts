import type { Excerpt } from "../envelope/excerpt.js";

/** Go reads half of a surrogate pair as U+FFFD, and so does this. */
const asRead = (id: unknown): string => Buffer.from(String(id)).toString();

/** Go's SDK answers any such id with one of the two ends of int64. */
const overflows = (id: unknown): boolean => typeof id === "number" && Math.abs(id) >= 2 ** 63;

/**
 * Whether a reply's `id` may be a server's reading of the request's, which is JSON text. A server may round a number,
 * cut off its fraction or quote it. One that no double can hold comes back as `null`, as from `JSON.stringify`.
 */
export function echoesId(replyId: Excerpt | undefined, requestId: string): boolean {
  const sent: unknown = JSON.parse(requestId);
  const echo = replyId?.value;
  if (echo === null) return JSON.stringify(sent) === "null";
  if (echo === undefined || sent === null) return false;
  if (overflows(sent) && overflows(echo)) return true;
  return asRead(echo) === asRead(sent) || (typeof sent === "number" && echo === Math.trunc(sent));
}

/** The same for a request's id and for whatever a server makes of it in its answer. */
export function foldedId(id: unknown): string {
  return Buffer.from(typeof id === "number" ? JSON.stringify(Math.trunc(id)) : String(id)).toString();
}
