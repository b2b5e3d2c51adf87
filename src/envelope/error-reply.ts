import type { Excerpt } from "./excerpt.js";

export const GRPC = {
  INVALID_ARGUMENT: { name: "INVALID_ARGUMENT", code: 3 },
  NOT_FOUND: { name: "NOT_FOUND", code: 5 },
  PERMISSION_DENIED: { name: "PERMISSION_DENIED", code: 7 },
  RESOURCE_EXHAUSTED: { name: "RESOURCE_EXHAUSTED", code: 8 },
  UNIMPLEMENTED: { name: "UNIMPLEMENTED", code: 12 },
  INTERNAL: { name: "INTERNAL", code: 13 },
  UNAVAILABLE: { name: "UNAVAILABLE", code: 14 },
  UNAUTHENTICATED: { name: "UNAUTHENTICATED", code: 16 },
} as const;

/** A longer id of a request is not read. */
export const MAX_ID_BYTES = 256;

/** One failure, in the terms of each transport that may have to carry it. */
export interface Failure {
  readonly reason: string;
  readonly message: string;
  readonly httpStatus: number;
  readonly rpcCode: number;
  readonly grpcStatus: { readonly name: string; readonly code: number };
}

/** `id` is JSON text and goes in unchanged, so an integer past 2^53 keeps its digits. */
export function jsonRpcError(id: string | undefined, { rpcCode, message }: Failure, data: unknown): string {
  const error = JSON.stringify({ code: rpcCode, message, data });
  return `{"jsonrpc":"2.0",${id === undefined ? "" : `"id":${id},`}"error":${error}}`;
}

/** For a gRPC caller, and one whose protocol is not known. */
export function plainError({ reason, message }: Failure): string {
  return `${reason}: ${message}`;
}

/** The code of a JSON-RPC error from a backend. */
export function errorCodeOf(reply: Excerpt): number | undefined {
  const code = reply.get("error", "code")?.value;
  return typeof code === "number" && Number.isSafeInteger(code) ? code : undefined;
}
