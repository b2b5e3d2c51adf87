// The details of a gRPC status, by which the official clients tell A2A's errors apart.
import protobuf from "protobufjs";
import { type Failure, plainError } from "../../envelope/error-reply.js";
import { ERROR_INFO_TYPE, TASK_NOT_FOUND_INFO } from "../errors.js";

export const STATUS_DETAILS = "grpc-status-details-bin";

const Status = protobuf
  .parse(`syntax = "proto3";
    message Status { int32 code = 1; string text = 2; Detail detail = 3; }
    message Detail { string type = 1; Info info = 2; }
    message Info { string reason = 1; string domain = 2; }`)
  .root.lookupType("Status");

/** Python's client wants the code and the text to be those of the status itself. */
export function taskNotFoundDetails(failure: Failure): [name: string, value: string] {
  const detail = { type: ERROR_INFO_TYPE, info: TASK_NOT_FOUND_INFO };
  const status = Status.encode({ code: failure.grpcStatus.code, text: plainError(failure), detail }).finish();
  return [STATUS_DETAILS, Buffer.from(status).toString("base64")];
}
