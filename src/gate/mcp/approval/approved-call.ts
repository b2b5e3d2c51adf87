// Reads a call of a tool that needs approval, and builds the one that the server gets.

import { exactArguments, inexactness, MAX_CALL_BYTES } from "../../../approvals/exact-json.js";
import { foldKey } from "../../../base/fold-case.js";
import { membersOf, objectText } from "../../../envelope/json-text.js";
import type { Member } from "../../../envelope/member.js";
import { isObject } from "../../../envelope/parsed.js";
import { APPROVAL_ID, APPROVAL_REASON } from "../../../mcp/tool-arguments.js";
import type { ApprovalRow } from "../../../store/tables.js";
import type { GateCall } from "../../call.js";
import type { Refusal } from "../../decision.js";
import type { McpReader } from "../reader.js";
import { APPROVAL_META, toolRefusal } from "./answers.js";

/** Each makes the server run something other than the plain call. */
const FORBIDDEN_PARAMS: ReadonlySet<string> = new Set(["inputresponses", "requeststate", "task"]);

const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
/** What does not reach the server of a call's `_meta`. A client that offers tasks could feed one input later. */
const WITHHELD_META: readonly (readonly string[])[] = [
  [APPROVAL_META],
  [CAPABILITIES, "extensions", "io.modelcontextprotocol/tasks"],
  [CAPABILITIES, "tasks"],
];

export interface Presented {
  readonly approvalId: string | undefined;
  /** Without the gate's own arguments. */
  readonly values: Record<string, unknown>;
  /** These two are unchecked, and count only if the call asks for its approval. */
  readonly reason: unknown;
  readonly claims: unknown;
}

export function readCall(call: GateCall, params: Member): Presented | Refusal {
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
  const given = parsed.arguments ?? {};
  if (!isObject(given)) return invalid("Its arguments must be an object.");

  const { [APPROVAL_ID]: id, ...others } = given;
  const { [APPROVAL_REASON]: reason, ...withoutReason } = others;
  const asksOnCall = call.config.approvals?.askOnCall === true;
  return {
    // A model may fill an optional argument with nothing.
    approvalId: typeof id === "string" && (id !== "" || !asksOnCall) ? id : undefined,
    values: asksOnCall ? withoutReason : others,
    reason,
    claims: isObject(parsed._meta) ? parsed._meta[APPROVAL_META] : undefined,
  };
}

/** In any letter case, since some parsers ignore it. */
function without(json: string, [name = "", ...rest]: readonly string[]): string {
  const members = membersOf(json);
  const found = [...members].find(([key]) => foldKey(key) === foldKey(name));
  if (!found) return json;
  const [key, value] = found;
  if (rest.length > 0) members.set(key, without(value, rest));
  else members.delete(key);
  return objectText(members);
}

/** Built from what the approver saw, and not from the caller's bytes. */
export function approvedCall({ call, toolRule }: McpReader, row: ApprovalRow, meta: Member | undefined): Uint8Array {
  const values = toolRule?.approval?.forwardId
    ? exactArguments({ ...JSON.parse(row.arguments), [APPROVAL_ID]: row.id }).text
    : row.arguments;
  const params = objectText([
    ["name", JSON.stringify(row.tool)],
    ["arguments", values],
    ["_meta", meta && WITHHELD_META.reduce(without, meta.json())],
  ]);
  return Buffer.from(`{"jsonrpc":"2.0","id":${call.labels.rpc_id},"method":"tools/call","params":${params}}`);
}
