// The gate's own answers to a tool call. They are results and not errors, so that the model reads them.
import type { Obstacle } from "../../approvals/spending.js";
import { GRPC } from "../../envelope/error-reply.js";
import { membersOf, withMember } from "../../envelope/json-text.js";
import type { GateCall } from "../call.js";
import type { Refusal, Replay } from "../decision.js";

const ASK = "Ask with the request_approval tool of the approvals server";
const CHECK =
  "Do not repeat the change blindly: look at the system's state first, and ask for a new approval if it is needed.";

/** What the model is told. */
export const APPROVAL_REFUSALS = {
  approval_required: `A person must approve this call. ${ASK}, giving this server, tool and exact arguments. Once it is approved, call again with the same arguments plus approvalId.`,
  approval_unknown: `There is no such approval for you. ${ASK}, naming yourself as the executor.`,
  approval_mismatch: `The approval is for another server, tool or arguments. Send exactly what get_approval shows. For anything else: ${ASK}.`,
  approval_pending:
    "Nobody has decided yet. Pass the approval's url to an approver, and call again when get_approval says approved.",
  approval_denied: "A person denied this call. Do not retry it; report that, or propose something else.",
  approval_revoked: `The approval was withdrawn. If the call is still needed: ${ASK}.`,
  approval_expired: `The approval has expired. If the call is still needed: ${ASK}.`,
  approval_outdated: `The rules for this tool have changed since the approval. ${ASK} again.`,
  approval_running:
    "The first call under this approval is still running. Wait, then send the same call again to get its result.",
  approval_lost: `The approval was spent, but the outcome of its call was lost: it may or may not have run. ${CHECK}`,
  approval_invalid_call: "This call cannot be matched to an approval.",
  unlisted: "This server has approvals, so only the tools that the gateway lists can be called. Use one of those.",
} as const satisfies Record<Obstacle, string> & Record<string, string>;

/** From 2026-07-28 on, a result must say what type it is. */
export function isModern({ labels: { mcp_version = "none" } }: GateCall): boolean {
  return mcp_version !== "none" && mcp_version >= "2026";
}

function replyWith({ labels }: GateCall, member: "result" | "error", json: string | undefined): string {
  return `{"jsonrpc":"2.0","id":${labels.rpc_id},"${member}":${json}}`;
}

export function asToolResult(call: GateCall, { failure }: Refusal): Refusal {
  // With no id there is nothing for a result to answer.
  if ((call.labels.rpc_id ?? "null") === "null") return { kind: "refusal", failure: { ...failure, httpStatus: 400 } };
  const result = {
    resultType: isModern(call) ? "complete" : undefined,
    isError: true,
    content: [{ type: "text", text: `${failure.reason}: ${failure.message}` }],
  };
  const json = replyWith(call, "result", JSON.stringify(result));
  return { kind: "refusal", failure: { ...failure, httpStatus: 200 }, json };
}

export function toolRefusal(call: GateCall, reason: keyof typeof APPROVAL_REFUSALS, detail?: string): Refusal {
  const message = detail ? `${APPROVAL_REFUSALS[reason]} ${detail}` : APPROVAL_REFUSALS[reason];
  const failure = { reason, message, httpStatus: 200, rpcCode: -32600, grpcStatus: GRPC.PERMISSION_DENIED };
  return asToolResult(call, { kind: "refusal", failure });
}

/** The stored reply, under this call's id. It is not parsed, so its numbers keep their digits. */
export function replay(call: GateCall, reply: string): Replay {
  const members = membersOf(reply);
  const result = members.get("result");
  if (!result?.startsWith("{")) return { kind: "replay", json: replyWith(call, "error", members.get("error")) };
  const needsType = isModern(call) && !membersOf(result).has("resultType");
  const typed = needsType ? withMember(result, ["resultType"], '"complete"') : result;
  return { kind: "replay", json: replyWith(call, "result", typed) };
}
