import { type Failure, plainError } from "../envelope/error-reply.js";
import type { Headers, LocalReply } from "../extproc/exchange.js";

/** `json` is the error in the shape of the caller's protocol, if that is known. */
export function localReply(failure: Failure, headers: Headers, json: string | undefined): LocalReply {
  // Envoy moves the body into `grpc-message` for exactly these content types.
  const isGrpc = /^application\/grpc(\+|$)/.test(headers.get("content-type") ?? "");
  return json === undefined || isGrpc
    ? { ...failure, contentType: "text/plain", body: plainError(failure) }
    : { ...failure, contentType: "application/json", body: json };
}
