// What the gate answers to a call that needs an approval, in the server's place.
import { GRPC } from "../../../envelope/error-reply.js";
import { arrayText, itemsOf, membersOf, withMember } from "../../../envelope/json-text.js";
import type { ApprovalRow } from "../../../store/tables.js";
import type { GateCall } from "../../call.js";
import type { Refusal, Replay } from "../../decision.js";
import { asToolResult, isModern, replyWith } from "../tool-result.js";
import { type ApprovalRefusal, refusalInWords } from "./words.js";

/** The key of `_meta` under which programs exchange with the gate what a model gets as text. */
export const APPROVAL_META = "waybill/approval";

export function toolRefusal(call: GateCall, reason: ApprovalRefusal, detail?: string, meta?: object): Refusal {
  const words = refusalInWords(reason, call.config.approvals?.askOnCall === true);
  const message = detail ? `${words} ${detail}` : words;
  const failure = { reason, message, httpStatus: 200, rpcCode: -32600, grpcStatus: GRPC.PERMISSION_DENIED };
  return asToolResult(call, { kind: "refusal", failure }, meta && { [APPROVAL_META]: meta });
}

function replayNote({ id, spent_at }: ApprovalRow): string {
  const time = new Date(spent_at ?? 0).toISOString();
  return `approval_replayed: This is a replay, and nothing ran this time. What follows is the result from ${time}, under approval ${id}.`;
}

function resultWithNote(result: string, row: ApprovalRow): string {
  const content = [
    JSON.stringify({ type: "text", text: replayNote(row) }),
    ...itemsOf(membersOf(result).get("content") ?? ""),
  ];
  const meta = JSON.stringify({ approvalId: row.id, status: row.status, replayed: true });
  return withMember(withMember(result, ["content"], arrayText(content)), ["_meta", APPROVAL_META], meta);
}

function errorWithNote(error: string, row: ApprovalRow): string {
  const message = JSON.parse(membersOf(error).get("message") ?? '""');
  return withMember(error, ["message"], JSON.stringify(`${replayNote(row)} ${message}`));
}

/**
 * The stored reply, under this call's id. It is not parsed, so its numbers keep their digits. Under `askOnCall` a
 * call may be meant as a new one, so it is told first of all that this is a replay.
 */
export function replay(call: GateCall, row: ApprovalRow): Replay {
  const isTold = call.config.approvals?.askOnCall === true;
  const members = membersOf(String(row.reply));
  const stored = members.get("result");
  if (!stored?.startsWith("{")) {
    const error = String(members.get("error"));
    return { kind: "replay", json: replyWith(call, "error", isTold ? errorWithNote(error, row) : error) };
  }
  const result = isTold ? resultWithNote(stored, row) : stored;
  const needsType = isModern(call) && !membersOf(result).has("resultType");
  const typed = needsType ? withMember(result, ["resultType"], '"complete"') : result;
  return { kind: "replay", json: replyWith(call, "result", typed) };
}
