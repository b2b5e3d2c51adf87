import { TASK_NOT_FOUND_CODE } from "../a2a/errors.js";
import { type Failure, GRPC } from "../envelope/error-reply.js";
import { REASONS } from "../label/refusal.js";

const FORBIDDEN = { httpStatus: 403, rpcCode: -32600, grpcStatus: GRPC.PERMISSION_DENIED };
const { invalid_request, ambiguous_body, ambiguous_path, too_large, unlisted, misconfigured, overloaded } = REASONS;

/** The gate's reasons, beside those of approvals. */
export const GATE_REASONS = {
  ...{ invalid_request, ambiguous_body, ambiguous_path, too_large, unlisted, misconfigured, overloaded },
  task_not_found: { httpStatus: 404, rpcCode: TASK_NOT_FOUND_CODE, grpcStatus: GRPC.NOT_FOUND },
  foreign_context: FORBIDDEN,
  uncheckable: FORBIDDEN,
  no_caller: { httpStatus: 401, rpcCode: -32600, grpcStatus: GRPC.UNAUTHENTICATED },
  store_unavailable: { httpStatus: 503, rpcCode: -32603, grpcStatus: GRPC.UNAVAILABLE },
  reply_withheld: { httpStatus: 502, rpcCode: -32603, grpcStatus: GRPC.INTERNAL },
} as const;

/** Ends a request at the gate. */
export class Stop extends Error {
  constructor(
    readonly failure: Failure,
    /** The reply, where it is not the protocol's error. */
    readonly body?: string,
    /** The reply is a stored result, and no refusal. */
    readonly isReplay: boolean = false,
  ) {
    super(failure.message);
  }
}

export function stop(reason: keyof typeof GATE_REASONS, message: string): Stop {
  return new Stop({ ...GATE_REASONS[reason], reason, message });
}

export function storeDown(): Stop {
  return stop("store_unavailable", "The gateway's store is down. Try again shortly.");
}

export function unreadableReply(): Stop {
  return stop(
    "reply_withheld",
    "The call was forwarded, but the gateway cannot read its reply, so that is withheld. The backend must answer " +
      "with JSON or an event stream of JSON, in UTF-8, either uncompressed or in gzip, deflate or br.",
  );
}

export function tooLargeReply(maxBytes: number): Stop {
  return stop(
    "reply_withheld",
    `The call was forwarded, but its reply is withheld: the gateway would have to hold over ${maxBytes} bytes of it ` +
      "to check it. Ask for less, such as a smaller page.",
  );
}
