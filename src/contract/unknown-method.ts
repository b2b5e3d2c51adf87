// No access rule can grant a method that is labelled `other`. Envoy and the gate answer such a call as a server that
// lacks the method would, so that a client can probe for a feature and go on without it.
import { type Failure, GRPC } from "../envelope/error-reply.js";

/**
 * The 404 is for MCP without sessions, REST and gRPC. Elsewhere it would say that the session or the endpoint is gone,
 * so the error comes with a 200, or with a 400 for an MCP caller who would not read that.
 */
export const UNKNOWN_METHOD: Failure = {
  reason: "access_denied",
  message:
    "Method not found. The gateway does not know this method. " +
    "Do without it, or ask the gateway's operator to list it under methods and to grant it.",
  httpStatus: 404,
  rpcCode: -32601,
  grpcStatus: GRPC.UNIMPLEMENTED,
};
