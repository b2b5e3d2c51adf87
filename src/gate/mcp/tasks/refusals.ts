import { jsonRpcError } from "../../../envelope/error-reply.js";
import { type Refusal, refuse, withStatus } from "../../decision.js";
import type { McpReader } from "../reader.js";

const NOT_FOUND = refuse("task_not_found", "Task not found");
const INVALID_PARAMS = -32602;

export const NO_INPUT = refuse(
  "uncheckable",
  "This task began under conditions or an approval, which further input would get around. " +
    "Cancel the task, and put all input into the arguments of a new call.",
);

export const FOREIGN_REPLY = refuse(
  "reply_withheld",
  "The call was forwarded, but the server answered with the id of another call's task, so its reply is withheld.",
);

export const FOREIGN_CURSOR = refuse(
  "invalid_request",
  "This cursor is not one that the gateway gave you. Start again without one.",
);

export const NO_SUCH_PAGE = refuse(
  "invalid_request",
  "The server gave no page for this cursor. Start again without one.",
);

/** A message that has no answer is taken as the server would take it, and goes no further. */
export const IGNORED: Refusal = { ...withStatus(NOT_FOUND.failure, 202), json: "" };

/** As the official servers write it. `rpcId` is JSON text. */
export function invalidParamsJson({ failure }: Refusal, rpcId: string | undefined): string {
  return jsonRpcError(rpcId ?? "null", { ...failure, rpcCode: INVALID_PARAMS }, undefined);
}

/** Clients look for it in a 200, and take a 404 for the end of their session. One of HTTP+SSE ignores the body of a 200. */
export function invalidParams({ call, session }: McpReader, refusal: Refusal): Refusal {
  const { rpc_id } = call.labels;
  const httpStatus = session.isOldTransport || rpc_id === undefined ? 400 : 200;
  return { ...withStatus(refusal.failure, httpStatus), json: invalidParamsJson(refusal, rpc_id) };
}

export const notFound = (mcp: McpReader): Refusal => invalidParams(mcp, NOT_FOUND);
