// A call of a tool that needs approval, from its arguments to the call that is forwarded.
import { APPROVAL_ID, exactArguments, inexactness, MAX_CALL_BYTES } from "../../approvals/exact-json.js";
import { permitKey, signPermit } from "../../approvals/permit.js";
import { spend, withApproval } from "../../approvals/spending.js";
import type { Correlation } from "../../audit/trail.js";
import { foldKey } from "../../base/fold-case.js";
import type { ApprovalRule } from "../../config/config.js";
import type { Member } from "../../envelope/member.js";
import { isObject } from "../../envelope/parsed.js";
import type { Store } from "../../store/store.js";
import type { ApprovalRow } from "../../store/tables.js";
import { type GateCall, verifiedCaller } from "../call.js";
import type { Admission, Services } from "../guard.js";
import { replay, toolRefusal } from "./tool-result.js";

/** Each makes the server run something other than the plain call. */
const FORBIDDEN_PARAMS: ReadonlySet<string> = new Set(["inputresponses", "requeststate", "task"]);

/** A subject can hold any character. */
const asHeader = (text: string): string => text.replace(/[^!-$&-~]/gu, encodeURIComponent);

export class Redemption {
  /** Set as soon as the approval is found, so that a refusal's row names it too. */
  row: ApprovalRow | undefined;
  private readonly store: Store;

  constructor(
    private readonly call: GateCall,
    private readonly rule: ApprovalRule,
    services: Services,
  ) {
    this.store = services.store as Store;
  }

  async admit(params: Member, correlation: Correlation): Promise<Admission> {
    const { call } = this;
    const caller = verifiedCaller(call);
    const { approvalId, values } = this.readArguments(params);
    // Before spending, so that a broken key does not cost the approval.
    const signingKey = await permitKey(call.config.approvals);
    const attempt = {
      approvalId,
      caller,
      server: call.name,
      tool: correlation.operation,
      digest: exactArguments(values).digest,
    };
    const { result, row } = await spend(this.store, call.config, attempt, correlation);
    this.row = row;
    if (result === "replay") throw replay(call, String(row.reply));
    if (result !== "spent") throw toolRefusal(call, result);

    const set: [string, string][] = [
      ["x-mcp-approval-id", row.id],
      ["x-mcp-approver", asHeader(String(row.approver))],
      ["idempotency-key", row.id],
    ];
    if (signingKey) set.push(["x-mcp-permit", await signPermit(signingKey, row)]);
    return { set, body: this.approvedCall(row, params.get("_meta")) };
  }

  correlate(correlation: Correlation): Correlation {
    return this.row ? withApproval(correlation, this.row) : correlation;
  }

  private readArguments(params: Member): { approvalId: string; values: object } {
    const invalid = (detail: string): Error => toolRefusal(this.call, "approval_invalid_call", detail);
    if (!/^["\d-]/.test(this.call.labels.rpc_id ?? ""))
      throw invalid("Send it as a request, with an id of at most 256 bytes.");
    if (params.byteLength > 2 * MAX_CALL_BYTES) throw invalid(`Its arguments are over ${MAX_CALL_BYTES} bytes.`);
    const problem = inexactness(params.json());
    if (problem) throw invalid(problem);
    const parsed: Record<string, unknown> = JSON.parse(params.json());
    if (Object.keys(parsed).some((name) => FORBIDDEN_PARAMS.has(foldKey(name)))) {
      throw invalid("inputResponses, requestState and task change what runs. Send the plain call.");
    }
    const { [APPROVAL_ID]: approvalId, ...values } = isObject(parsed.arguments) ? parsed.arguments : {};
    if (typeof approvalId !== "string") throw toolRefusal(this.call, "approval_required");
    return { approvalId, values };
  }

  /** Built from what the approver saw, and not from the caller's bytes. */
  private approvedCall(row: ApprovalRow, meta: Member | undefined): Uint8Array {
    const values = this.rule.forwardId
      ? exactArguments({ ...JSON.parse(row.arguments), [APPROVAL_ID]: row.id }).text
      : row.arguments;
    const params = `{"name":${JSON.stringify(row.tool)},"arguments":${values}${meta ? `,"_meta":${meta.json()}` : ""}}`;
    return Buffer.from(`{"jsonrpc":"2.0","id":${this.call.labels.rpc_id},"method":"tools/call","params":${params}}`);
  }
}
