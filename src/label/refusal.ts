import { type Failure, GRPC } from "../envelope/error-reply.js";

export const REASONS = {
  parse_error: { httpStatus: 400, rpcCode: -32700, grpcStatus: GRPC.INVALID_ARGUMENT },
  invalid_request: { httpStatus: 400, rpcCode: -32600, grpcStatus: GRPC.INVALID_ARGUMENT },
  batch: { httpStatus: 400, rpcCode: -32600, grpcStatus: GRPC.INVALID_ARGUMENT },
  ambiguous_body: { httpStatus: 400, rpcCode: -32600, grpcStatus: GRPC.INVALID_ARGUMENT },
  ambiguous_path: { httpStatus: 400, rpcCode: -32600, grpcStatus: GRPC.INVALID_ARGUMENT },
  header_mismatch: { httpStatus: 400, rpcCode: -32020, grpcStatus: GRPC.INVALID_ARGUMENT },
  unsupported_encoding: { httpStatus: 415, rpcCode: -32600, grpcStatus: GRPC.INVALID_ARGUMENT },
  too_large: { httpStatus: 413, rpcCode: -32600, grpcStatus: GRPC.RESOURCE_EXHAUSTED },
  unlisted: { httpStatus: 403, rpcCode: -32600, grpcStatus: GRPC.PERMISSION_DENIED },
  misconfigured: { httpStatus: 500, rpcCode: -32603, grpcStatus: GRPC.INTERNAL },
  retired: { httpStatus: 503, rpcCode: -32603, grpcStatus: GRPC.UNAVAILABLE },
  overloaded: { httpStatus: 503, rpcCode: -32603, grpcStatus: GRPC.UNAVAILABLE },
} as const satisfies Record<string, Omit<Failure, "reason" | "message">>;

export type Reason = keyof typeof REASONS;

/** Why a request cannot be labelled. The message says what to change, and never quotes the request. */
export interface LabelRefusal extends Failure {
  readonly reason: Reason;
}

export function refuse(reason: Reason, message: string): LabelRefusal {
  return { reason, message, ...REASONS[reason] };
}
