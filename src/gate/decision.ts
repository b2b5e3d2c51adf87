// What a step of the gate can decide. A step that returns nothing has no objection.
import { TASK_NOT_FOUND_CODE } from "../a2a/errors.js";
import { type Failure, GRPC } from "../envelope/error-reply.js";
import type { Pairs } from "../extproc/exchange.js";
import { OVERLOADED } from "../label/labelling.js";
import { REASONS } from "../label/refusal.js";

/** The request is not forwarded, or the rest of its response is withheld. */
export interface Refusal {
  readonly kind: "refusal";
  readonly failure: Failure;
  /** The JSON that the client gets, where that is not its protocol's error. */
  readonly json?: string;
  readonly headers?: Pairs;
  /** Clients try this as a matter of course, so it is no event for the trail, the metrics or Waybill's log. */
  readonly isRoutine?: boolean;
}

/** The request is not forwarded, because its result is stored. */
export interface Replay {
  readonly kind: "replay";
  readonly json: string;
}

/** The request, or a chunk of its response, goes on with these headers or in this form. */
export interface Change {
  readonly kind: "change";
  readonly set?: Pairs;
  readonly remove?: readonly string[];
  /** Exchanged tokens, each under the key at which its backend's route looks for one. */
  readonly tokens?: Pairs | undefined;
  readonly body?: Uint8Array;
}

/** A JSON document of the response goes on in this form. An event whose `json` is empty is dropped. */
export interface Edit {
  readonly kind: "edit";
  readonly json: string | Uint8Array;
}

export const DROPPED: Edit = { kind: "edit", json: "" };

/** The gate answers in the backend's place. */
export type Stop = Refusal | Replay;

const FORBIDDEN = { httpStatus: 403, rpcCode: -32600, grpcStatus: GRPC.PERMISSION_DENIED };

/** The gate's reasons, beside those of approvals. */
export const GATE_REASONS = {
  invalid_request: REASONS.invalid_request,
  ambiguous_body: REASONS.ambiguous_body,
  ambiguous_path: REASONS.ambiguous_path,
  too_large: REASONS.too_large,
  unsupported_encoding: REASONS.unsupported_encoding,
  unlisted: REASONS.unlisted,
  misconfigured: REASONS.misconfigured,
  overloaded: REASONS.overloaded,
  // The code with which the official servers say the same.
  session_not_found: { httpStatus: 404, rpcCode: -32001, grpcStatus: GRPC.NOT_FOUND },
  task_not_found: { httpStatus: 404, rpcCode: TASK_NOT_FOUND_CODE, grpcStatus: GRPC.NOT_FOUND },
  // The code with which Envoy denies the same call.
  access_denied: { ...FORBIDDEN, rpcCode: -31403 },
  blocked: { ...FORBIDDEN, rpcCode: -31403 },
  condition_failed: FORBIDDEN,
  tool_drifted: FORBIDDEN,
  foreign_context: FORBIDDEN,
  uncheckable: FORBIDDEN,
  no_caller: { httpStatus: 401, rpcCode: -32600, grpcStatus: GRPC.UNAUTHENTICATED },
  store_unavailable: { httpStatus: 503, rpcCode: -32603, grpcStatus: GRPC.UNAVAILABLE },
  exchange_failed: { httpStatus: 502, rpcCode: -32603, grpcStatus: GRPC.UNAVAILABLE },
  reply_withheld: { httpStatus: 502, rpcCode: -32603, grpcStatus: GRPC.INTERNAL },
} as const;

export function refuse(reason: keyof typeof GATE_REASONS, message: string): Refusal {
  return { kind: "refusal", failure: { ...GATE_REASONS[reason], reason, message } };
}

export function withStatus(failure: Failure, httpStatus: number): Refusal {
  return { kind: "refusal", failure: { ...failure, httpStatus } };
}

/** For a method that the gate cannot check because it does not know it. */
export function asUnknownMethod({ failure }: Refusal): Refusal {
  return { kind: "refusal", failure: { ...failure, rpcCode: -32601 } };
}

export const STORE_DOWN = refuse("store_unavailable", "The gateway's store is down. Try again shortly.");

export const NO_ROOM: Refusal = { kind: "refusal", failure: OVERLOADED };

export const UNREADABLE_REPLY = refuse(
  "reply_withheld",
  "The call was forwarded, but the gateway cannot read its reply, so that is withheld. The backend must answer " +
    "with JSON or an event stream of JSON, in UTF-8, either uncompressed or in gzip, deflate or br.",
);

export function tooLargeReply(maxBytes: number): Refusal {
  return refuse(
    "reply_withheld",
    `The call was forwarded, but its reply is withheld: the gateway would have to hold over ${maxBytes} bytes of it ` +
      "to check it. Ask for less, such as a smaller page.",
  );
}
