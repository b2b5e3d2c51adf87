import { type Failure, jsonRpcError } from "../envelope/error-reply.js";
import type { A2aVersion } from "./methods.js";
import type { A2aBinding } from "./routes.js";

export const TASK_NOT_FOUND_CODE = -32001;
const TASK_NOT_FOUND_INFO = { reason: "TASK_NOT_FOUND", domain: "a2a-protocol.org" };

/** The JSON error body that a client of this binding and version can read. */
export function a2aError(binding: A2aBinding, version: A2aVersion, failure: Failure, id: string | undefined): string {
  const { reason, message } = failure;
  const info = failure.rpcCode === TASK_NOT_FOUND_CODE ? TASK_NOT_FOUND_INFO : { reason, domain: "waybill" };
  const data = version === "0.3" ? { reason } : [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", ...info }];
  if (binding === "jsonrpc") return jsonRpcError(id ?? "null", failure, data);
  if (version === "0.3") return JSON.stringify({ code: failure.rpcCode, message, data });
  return JSON.stringify({
    error: { code: failure.httpStatus, status: failure.grpcStatus.name, message, details: data },
  });
}
