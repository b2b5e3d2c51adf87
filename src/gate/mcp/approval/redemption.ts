// Lets a call of a tool that needs approval through once, in the form that was approved.
import { marksOf } from "../../../access/blocks.js";
import type { Asked } from "../../../approvals/asking.js";
import { exactArguments } from "../../../approvals/exact-json.js";
import { permitKey, signPermit } from "../../../approvals/permit.js";
import { endedBefore } from "../../../approvals/rows.js";
import { type Obstacle, spend, withApproval } from "../../../approvals/spending.js";
import { viewOf } from "../../../approvals/view.js";
import { GATE_HEADERS } from "../../../contract/labels.js";
import type { Member } from "../../../envelope/member.js";
import type { Caller } from "../../../identity/caller.js";
import type { Store } from "../../../store/store.js";
import type { ApprovalRow } from "../../../store/tables.js";
import { type GateCall, noCaller } from "../../call.js";
import type { Change, Refusal, Stop } from "../../decision.js";
import type { McpReader, McpStep } from "../reader.js";
import { replay, toolRefusal } from "./answers.js";
import { approvedCall, readCall } from "./approved-call.js";
import { findOrAsk } from "./asking.js";
import { standingInWords } from "./words.js";

/** A subject can hold any character. */
const asHeader = (text: string): string => text.replace(/[^!-$&-~]/gu, encodeURIComponent);

/** Tells the executor where its approval stands. */
async function refusalAbout(
  call: GateCall,
  store: Store,
  caller: Caller,
  obstacle: Obstacle,
  row: ApprovalRow,
  asked: Asked | undefined,
): Promise<Refusal> {
  const { config } = call;
  const now = Date.now();
  const earlier = asked?.isNew ? await endedBefore(await store.ready(), config, row, { ...caller, roles: [] }) : [];
  const approval = { ...viewOf(config, row, now), earlier: earlier.map((each) => viewOf(config, each, now)) };
  const { approvalId, status, url, decisionReason } = approval;
  const refusal = toolRefusal(call, obstacle, standingInWords(approval, asked?.dropped), {
    approvalId,
    status,
    url,
    decisionReason,
  });
  // The trail has the request. Calling again is how such a caller learns of the decision, and is no fault.
  return { ...refusal, isRoutine: asked !== undefined && obstacle === "approval_pending" };
}

async function redeem(mcp: McpReader, store: Store, params: Member): Promise<Stop | Change> {
  const { call } = mcp;
  const { caller, config, correlation } = call;
  if (!caller) return noCaller(call);
  const presented = readCall(call, params);
  if ("kind" in presented) return presented;
  // Before spending, so that a broken key does not cost the approval.
  const signingKey = await permitKey(config.approvals);
  const asked = presented.approvalId === undefined ? await findOrAsk(call, store, caller, presented) : undefined;
  if (asked && "kind" in asked) return asked;

  const approvalId = presented.approvalId ?? String(asked?.row.id);
  const { digest } = exactArguments(presented.values);
  const attempt = {
    approvalId,
    digest,
    caller,
    token: marksOf(call.token),
    server: call.name,
    tool: correlation.operation,
  };
  const { result, row, isFirstUse } = await spend(store, config, attempt, correlation);
  // A refusal's log line and row name the approval too.
  call.notes.approval_id = row?.id;
  if (row) call.correlation = withApproval(correlation, row);
  if (result === "replay") return replay(call, row);
  if (result !== "spent") {
    const isOwn = row && result !== "approval_unknown" && result !== "approval_mismatch";
    return isOwn ? refusalAbout(call, store, caller, result, row, asked) : toolRefusal(call, result);
  }

  mcp.progress.spend = { approvalId, spendId: row.spend_id ?? undefined };
  mcp.progress.mayGiveBack = isFirstUse === true;
  const set: [string, string][] = [
    [GATE_HEADERS.approvalId, row.id],
    [GATE_HEADERS.approver, asHeader(String(row.approver))],
    ["idempotency-key", row.id],
  ];
  if (signingKey) set.push([GATE_HEADERS.permit, await signPermit(signingKey, row)]);
  return { kind: "change", set, body: approvedCall(mcp, row, params.get("_meta")) };
}

export function redemption(mcp: McpReader): McpStep | undefined {
  if (!mcp.toolRule?.approval) return undefined;
  const { store } = mcp.call.services;
  return {
    admit: ({ params }) => (params && store ? redeem(mcp, store, params) : toolRefusal(mcp.call, "approval_required")),
  };
}
