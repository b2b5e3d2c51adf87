/** What kind of error it is. A code never changes, and unlike a class it survives the way to another thread. */
export type ErrorCode =
  "bad_input" | "store_unavailable" | "query_rejected" | "rows_unwritten" | "approval_refused" | "card_unusable";

/** A failure that Waybill expects and can explain. Any other error is a fault in Waybill. */
export abstract class WaybillError extends Error {
  abstract readonly code: ErrorCode;
}

/** Input that cannot be used. Each line of the message names a place, a cause and a fix. */
export class InputError extends WaybillError {
  readonly code: ErrorCode = "bad_input";
}

/** Use this in place of `instanceof` where the error may come from another thread. */
export function hasCode(error: unknown, code: ErrorCode): error is WaybillError {
  return codeOf(error) === code;
}

/** One of our codes, or one of Node's or a library's, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
