import type { Label } from "../contract/labels.js";
import { type Failure, jsonRpcError } from "../envelope/error-reply.js";
import { A2A_STREAMS, type A2aVersion } from "./methods.js";
import type { A2aBinding } from "./routes.js";

export const TASK_NOT_FOUND_CODE = -32001;
export const ERROR_INFO_TYPE = "type.googleapis.com/google.rpc.ErrorInfo";
export const TASK_NOT_FOUND_INFO = { reason: "TASK_NOT_FOUND", domain: "a2a-protocol.org" };

/** The JSON error body that a client of this binding and version can read. */
export function a2aError(binding: A2aBinding, version: A2aVersion, failure: Failure, id: string | undefined): string {
  const { reason, message } = failure;
  const info = failure.rpcCode === TASK_NOT_FOUND_CODE ? TASK_NOT_FOUND_INFO : { reason, domain: "waybill" };
  const data = version === "0.3" ? { reason } : [{ "@type": ERROR_INFO_TYPE, ...info }];
  if (binding === "jsonrpc") return jsonRpcError(id ?? "null", failure, data);
  if (version === "0.3") return JSON.stringify({ code: failure.rpcCode, message, data });
  return JSON.stringify({
    error: { code: failure.httpStatus, status: failure.grpcStatus.name, message, details: data },
  });
}

/** A v0.3 client that asked for a stream throws on a 200 of any other type, and never reads the error in it. */
export const STREAM_ONLY_CALLS = [
  ["a2a_binding", ["jsonrpc"]],
  ["a2a_version", ["0.3"]],
  ["a2a_method", A2A_STREAMS],
] as const satisfies readonly (readonly [Label, readonly string[]])[];

export function needsErrorAsEvent(labels: Readonly<Partial<Record<Label, string>>>): boolean {
  return STREAM_ONLY_CALLS.every(([label, values]) => values.some((value) => value === labels[label]));
}

export function asErrorEvent(json: string): { contentType: string; body: string } {
  return { contentType: "text/event-stream", body: `event: error\ndata: ${json}\n\n` };
}
