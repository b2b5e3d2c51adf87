// Lets a call of a tool that needs approval through once, in the form that was approved.
import { APPROVAL_ID, exactArguments, inexactness, MAX_CALL_BYTES } from "../../approvals/exact-json.js";
import { permitKey, signPermit } from "../../approvals/permit.js";
import { spend, withApproval } from "../../approvals/spending.js";
import { foldKey } from "../../base/fold-case.js";
import { GATE_HEADERS } from "../../contract/labels.js";
import { objectText } from "../../envelope/json-text.js";
import type { Member } from "../../envelope/member.js";
import { isObject } from "../../envelope/parsed.js";
import type { Store } from "../../store/store.js";
import type { ApprovalRow } from "../../store/tables.js";
import { type GateCall, noCaller } from "../call.js";
import type { Change, Refusal, Stop } from "../decision.js";
import type { McpReader, McpStep } from "./reader.js";
import { replay, toolRefusal } from "./tool-result.js";

/** Each makes the server run something other than the plain call. */
const FORBIDDEN_PARAMS: ReadonlySet<string> = new Set(["inputresponses", "requeststate", "task"]);

/** A subject can hold any character. */
const asHeader = (text: string): string => text.replace(/[^!-$&-~]/gu, encodeURIComponent);

interface Presented {
  readonly approvalId: string;
  /** Of the other arguments. */
  readonly digest: string;
}

function readArguments(call: GateCall, params: Member): Presented | Refusal {
  const invalid = (detail: string): Refusal => toolRefusal(call, "approval_invalid_call", detail);
  if (!/^["\d-]/.test(call.labels.rpc_id ?? ""))
    return invalid("Send it as a request, with an id of at most 256 bytes.");
  if (params.byteLength > 2 * MAX_CALL_BYTES) return invalid(`Its arguments are over ${MAX_CALL_BYTES} bytes.`);
  const problem = inexactness(params.json());
  if (problem) return invalid(problem);
  const parsed: Record<string, unknown> = JSON.parse(params.json());
  if (Object.keys(parsed).some((name) => FORBIDDEN_PARAMS.has(foldKey(name)))) {
    return invalid("inputResponses, requestState and task change what runs. Send the plain call.");
  }
  const { [APPROVAL_ID]: approvalId, ...values } = isObject(parsed.arguments) ? parsed.arguments : {};
  if (typeof approvalId !== "string") return toolRefusal(call, "approval_required");
  return { approvalId, digest: exactArguments(values).digest };
}

/** Built from what the approver saw, and not from the caller's bytes. */
function approvedCall({ call, toolRule }: McpReader, row: ApprovalRow, meta: Member | undefined): Uint8Array {
  const values = toolRule?.approval?.forwardId
    ? exactArguments({ ...JSON.parse(row.arguments), [APPROVAL_ID]: row.id }).text
    : row.arguments;
  const params = objectText([
    ["name", JSON.stringify(row.tool)],
    ["arguments", values],
    ["_meta", meta?.json()],
  ]);
  return Buffer.from(`{"jsonrpc":"2.0","id":${call.labels.rpc_id},"method":"tools/call","params":${params}}`);
}

async function redeem(mcp: McpReader, store: Store, params: Member): Promise<Stop | Change> {
  const { call } = mcp;
  const { caller, config, correlation } = call;
  if (!caller) return noCaller(call);
  const presented = readArguments(call, params);
  if ("kind" in presented) return presented;
  // Before spending, so that a broken key does not cost the approval.
  const signingKey = await permitKey(config.approvals);

  const attempt = { ...presented, caller, server: call.name, tool: correlation.operation };
  const { result, row } = await spend(store, config, attempt, correlation);
  // A refusal's log line and row name the approval too.
  call.notes.approval_id = row?.id;
  if (row) call.correlation = withApproval(correlation, row);
  if (result === "replay") return replay(call, String(row.reply));
  if (result !== "spent") return toolRefusal(call, result);

  mcp.progress.approvalId = row.id;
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
