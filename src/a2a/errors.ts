import { type Failure, jsonRpcError } from "../envelope/error-reply.js";
import type { A2aVersion } from "./methods.js";
import type { A2aBinding } from "./routes.js";

/** The JSON error body that a client of this binding and version can read. */
export function a2aError(binding: A2aBinding, version: A2aVersion, failure: Failure, id: string | undefined): string {
  const { reason, message } = failure;
  const data =
    version === "0.3"
      ? { reason }
      : [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason, domain: "waybill" }];
  if (binding === "jsonrpc") return jsonRpcError(id ?? "null", failure, data);
  if (version === "0.3") return JSON.stringify({ code: failure.rpcCode, message, data });
  return JSON.stringify({
    error: { code: failure.httpStatus, status: failure.grpcStatus.name, message, details: data },
  });
}
