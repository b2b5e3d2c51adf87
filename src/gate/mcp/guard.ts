import type { Correlation, Entry } from "../../audit/trail.js";
import { isBuiltIn, needsApprovals, type Target } from "../../config/config.js";
import { ITEM_NAME, OTHER, TARGET_NAME } from "../../config/names.js";
import { at, isObject } from "../../envelope/parsed.js";
import { unlistedLabel } from "../../label/names.js";
import { correlationOf, type GateCall } from "../call.js";
import { type Admission, errorCodeOf, type Guard, type Services } from "../guard.js";
import { stop } from "../refusal.js";
import { type Document, HOLD_BYTES, type Reading } from "../reply/relay.js";
import { auditedArguments, auditedResult, paramsOf, withMetaContext } from "./audited.js";
import { Redemption } from "./redemption.js";
import { withApprovalIds } from "./tool-list.js";
import { toolRefusal } from "./tool-result.js";

const OUTCOME_KEYS: ReadonlySet<string> = new Set(["result", "error"]);
const MAX_STORED_REPLY = 1024 * 1024;
/** A client's reply has an id but gets no answer, and the last is answered only when its stream ends. */
const UNANSWERED: ReadonlySet<string> = new Set(["response", "subscriptions/listen"]);

function outcomeOf(reply: unknown): string | undefined {
  if (isObject(at(reply, "error"))) return "rpc_error";
  if (!isObject(at(reply, "result"))) return undefined;
  if (at(reply, "result", "resultType") === "input_required") return "input_required";
  return at(reply, "result", "isError") === true ? "tool_error" : "ok";
}

/** Its results travel on another connection, where the gate cannot tie them to their calls. */
function isOldTransport({ method, headers, labels }: GateCall): boolean {
  if (/[?&]session_?id=/i.test(String(headers.get(":path")))) return true;
  return (
    method === "stream" && !headers.has("mcp-session-id") && ["none", "2024-11-05"].includes(String(labels.mcp_version))
  );
}

/** During a reload the label stage can list a server or a tool whose rules this gate does not have. */
function isFromAnotherConfig({ config, name, target, labels: { mcp_toolname: tool = OTHER } }: GateCall): boolean {
  if (!target) return unlistedLabel(config.mcp.targets, name, TARGET_NAME) !== name;
  return !target.tool.listed.has(tool) && unlistedLabel(target.tool, tool, ITEM_NAME) !== tool;
}

export class McpGuard implements Guard {
  readonly notes: Guard["notes"] = {};
  readonly readsReply: boolean;
  private claimed: Correlation;
  /** The server, if any of its tools needs approval. */
  private readonly guarded: Target | undefined;
  private readonly fields: readonly string[];
  private readonly redemption: Redemption | undefined;
  private readonly isAudited: boolean;
  private arguments: object | undefined;
  private outcome: string | undefined;

  constructor(
    private readonly call: GateCall,
    private readonly services: Services,
  ) {
    const { target, labels, method, config } = call;
    const rule = target?.toolRules.get(labels.mcp_toolname ?? "");
    this.claimed = correlationOf(call);
    this.readsReply = labels.rpc_id !== undefined && !UNANSWERED.has(method);
    this.guarded = target && needsApprovals(target) ? target : undefined;
    this.fields = rule?.audit ?? [];
    this.redemption = rule?.approval && new Redemption(call, rule.approval, services);
    // Approvals write their own rows, and agents poll them.
    const hasTrail = config.gate?.audit === true && !(target && isBuiltIn(config, target));
    this.isAudited = hasTrail && (method === "tools/call" || call.isWrite);
  }

  get correlation(): Correlation {
    return this.redemption?.correlate(this.claimed) ?? this.claimed;
  }

  private get editsList(): boolean {
    return this.guarded !== undefined && this.call.method === "tools/list";
  }

  async checkHead(): Promise<Admission> {
    const { call, guarded } = this;
    if (!guarded) {
      if (call.config.approvals && isFromAnotherConfig(call))
        throw stop("unlisted", "The gateway's config is changing, and does not list this name now. Try again shortly.");
      return {};
    }
    if (call.method === OTHER)
      throw stop("uncheckable", "This server has approvals, so only known methods pass. Use one of those.");
    if (isOldTransport(call))
      throw stop("uncheckable", "This server has approvals, which HTTP+SSE cannot carry. Use Streamable HTTP.");
    return {};
  }

  async admit(body: Uint8Array): Promise<Admission> {
    const { call, guarded, redemption } = this;
    const params = this.isAudited ? await paramsOf(body, this.fields) : undefined;
    if (params) [this.claimed, this.arguments] = [withMetaContext(this.claimed, params), auditedArguments(params)];
    const tool = call.labels.mcp_toolname;
    if (tool !== undefined && guarded?.tool.listed.has(tool) === false) {
      throw toolRefusal(call, "unlisted");
    }
    if (redemption) {
      if (!params) throw toolRefusal(call, "approval_required");
      return redemption.admit(params, this.claimed).finally(() => {
        this.notes.approval_id = redemption.row?.id;
      });
    }
    if (this.isAudited && call.isWrite) await this.services.audit(this.entry("call"));
    return {};
  }

  readReply(status: number): Reading {
    const judge = (document: Document): Promise<string | undefined> => this.judge(document, status);
    if (this.redemption) return { limit: MAX_STORED_REPLY, judge };
    const needsWhole = this.editsList || (this.isAudited && this.fields.length > 0);
    return needsWhole
      ? { limit: this.call.config.maxBodyBytes, judge }
      : { keep: OUTCOME_KEYS, limit: HOLD_BYTES, judge };
  }

  mayLeave(lastChance: boolean): boolean {
    return lastChance || this.outcome !== undefined || !(this.isAudited || this.guarded);
  }

  finish(): void {
    if (this.outcome === undefined)
      this.record(this.readsReply ? "lost" : "none", { text: undefined, value: undefined });
  }

  private async judge(document: Document, status: number): Promise<string | undefined> {
    const { value } = document;
    if (value === undefined && status < 300) this.services.monitor.count("unreadable_replies", this.call);
    // A stream also carries the server's own requests, whose ids can be the same.
    const isReply =
      at(value, "id") === JSON.parse(String(this.call.labels.rpc_id)) && at(value, "method") === undefined;
    const outcome = isReply && this.outcome === undefined ? outcomeOf(value) : undefined;
    if (!outcome) return undefined;
    Object.assign(this.notes, { mcp_outcome: outcome, rpc_error_code: errorCodeOf(value) });
    await this.record(outcome, document);
    return this.editsList ? withApprovalIds(value, this.guarded as Target) : undefined;
  }

  /** The call has run, so its result goes to the client even if the store is down. */
  private async record(outcome: string, { text, value }: Document): Promise<void> {
    const { services, redemption, call } = this;
    this.outcome = outcome;
    if (this.readsReply) services.monitor.ended(call, outcome);
    if (!this.isAudited) return;
    const entry = this.entry(call.isWrite ? "outcome" : "call", outcome, auditedResult(value, this.fields));
    await services.attempt(redemption ? redemption.settle(text, entry) : services.audit(entry));
  }

  private entry(event: Entry["event"], outcome?: string, result?: object): Entry {
    const values = event === "call" ? this.arguments : undefined;
    return {
      ...this.correlation,
      event,
      outcome,
      details: (values ?? result) && JSON.stringify({ arguments: values, result }),
    };
  }
}
