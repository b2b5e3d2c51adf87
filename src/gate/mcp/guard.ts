import { randomUUID } from "node:crypto";
import type { Correlation } from "../../audit/trail.js";
import { isBuiltIn, needsApprovals, type Target } from "../../config/config.js";
import { ITEM_NAME, OTHER, TARGET_NAME } from "../../contract/names.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { unlistedLabel } from "../../routing/unlisted.js";
import { correlationOf, type GateCall } from "../call.js";
import type { Admission, Guard, Services } from "../guard.js";
import { nameOf } from "../monitor.js";
import { stop } from "../refusal.js";
import { type Demand, type Document, HOLD_BYTES, type Reading } from "../reply/reading.js";
import { auditedArguments, paramsOf, withMetaContext } from "./audited.js";
import { messageKeys, OutcomeWatch } from "./outcome.js";
import { detailsOf, type PendingCall } from "./pending-call.js";
import { Redemption } from "./redemption.js";
import { resumedCall } from "./resumption.js";
import { MAX_STORED_REPLY } from "./stored-reply.js";
import { withApprovalIds } from "./tool-list.js";
import { toolRefusal } from "./tool-result.js";

/** A client's reply has an id but gets no answer, and the last is answered only when its stream ends. */
const UNANSWERED: ReadonlySet<string> = new Set(["response", "subscriptions/listen"]);

/** These are read even with an id that the label stage could not read, which is the caller's choice. */
const ALWAYS_ANSWERED: ReadonlySet<string> = new Set(["tools/call", "tools/list"]);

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
  private readonly expectsAnswer: boolean;
  /** A tool list of a server with approvals can come on this request's response. */
  private readonly editsLists: boolean;
  private readonly isResuming: boolean;
  private watch: OutcomeWatch | undefined;

  constructor(
    private readonly call: GateCall,
    private readonly services: Services,
  ) {
    const { target, labels, method, config, headers } = call;
    const rule = target?.toolRules.get(labels.mcp_toolname ?? "");
    this.claimed = correlationOf(call);
    this.guarded = target && needsApprovals(target) ? target : undefined;
    this.fields = rule?.audit ?? [];
    this.redemption = rule?.approval && new Redemption(call, rule.approval, services);
    // Approvals write their own rows, and agents poll them.
    const hasTrail = call.hasTrail && !(target && isBuiltIn(config, target));
    this.isAudited = hasTrail && (method === "tools/call" || call.isWrite);
    this.expectsAnswer = ALWAYS_ANSWERED.has(method) || (labels.rpc_id !== undefined && !UNANSWERED.has(method));
    this.editsLists = this.guarded !== undefined && (method === "tools/list" || method === "stream");
    this.isResuming = method === "stream" && headers.has("last-event-id");
    this.readsReply = this.expectsAnswer || this.editsLists || this.isResuming;
  }

  get correlation(): Correlation {
    return this.redemption?.correlate(this.claimed) ?? this.claimed;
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
    const { call, guarded, redemption, services } = this;
    const params = this.isAudited ? await paramsOf(body, this.fields) : undefined;
    if (params) this.claimed = withMetaContext(this.claimed, params);
    const values = params && auditedArguments(params);
    const tool = call.labels.mcp_toolname;
    if (tool !== undefined && guarded?.tool.listed.has(tool) === false) throw toolRefusal(call, "unlisted");
    if (this.isAudited) services.trail.checkRoom();

    let admission: Admission = {};
    if (redemption) {
      if (!params) throw toolRefusal(call, "approval_required");
      admission = await redemption.admit(params, this.claimed).finally(() => {
        this.notes.approval_id = redemption.row?.id;
      });
    } else if (this.isAudited && call.isWrite) {
      await services.trail.before({ ...this.correlation, event: "call", details: detailsOf(values) });
    }
    if (this.isResuming) await this.resume();
    else if (this.expectsAnswer || this.isAudited)
      this.watch = new OutcomeWatch(call, this.pendingCall(values), services, this.notes, false);
    return admission;
  }

  readReply(status: number): Reading {
    const { watch, call } = this;
    return {
      watched: messageKeys(watch?.pending.fields ?? []),
      demand: this.demand(status),
      edits: this.editsLists,
      judge: (document) => this.judge(document, status),
      unreadable: () => status < 300 && this.services.monitor.count("unreadable_replies", call),
      beforePassing: async (eventIds, isLast) => watch?.beforePassing(eventIds, isLast),
    };
  }

  mayLeave(lastChance: boolean): boolean {
    const { watch } = this;
    if (watch?.outcome !== undefined) return true;
    if (this.awaitsList) return false;
    return lastChance || !watch || !(watch.pending.isAudited || this.guarded);
  }

  async finish(): Promise<void> {
    await this.watch?.finish();
  }

  private get awaitsList(): boolean {
    return this.editsLists && this.watch?.pending.method === "tools/list";
  }

  private pendingCall(values: string | undefined): PendingCall {
    const { call } = this;
    return {
      id: randomUUID(),
      name: nameOf(call),
      method: call.method,
      rpcId: this.expectsAnswer ? call.labels.rpc_id : undefined,
      isWrite: call.isWrite,
      isAudited: this.isAudited,
      correlation: this.correlation,
      fields: this.fields,
      arguments: values,
      approvalId: this.redemption?.row?.id,
    };
  }

  private async resume(): Promise<void> {
    const { call, services } = this;
    if (!services.store) return;
    const pending = await resumedCall(call, services.store).catch((error) => {
      // With no trail, only a metric depends on it.
      if (call.hasTrail) throw error;
      services.monitor.failed(error);
    });
    if (!pending) return;
    this.notes.approval_id = pending.approvalId;
    this.watch = new OutcomeWatch(call, pending, services, this.notes, true);
    await this.watch.resume();
  }

  private demand(status: number): Demand | undefined {
    const pending = this.watch?.pending;
    const { maxBodyBytes, maxHeldBytes } = this.call.config;
    // Only a 200 carries a result. A 202, or an error, may come with a word of plain text.
    const text = status === 200 ? "withhold" : "pass";
    if (this.editsLists) {
      const clears = async (root: Excerpt): Promise<boolean> =>
        pending ? !this.awaitsList : root.get("method") !== undefined;
      return { holdBytes: maxBodyBytes, maxBytes: maxBodyBytes, clears, text };
    }
    if (!pending?.isAudited) return undefined;
    // Twice the limit leaves room for a reply's framing.
    const holdBytes = pending.approvalId ? 2 * MAX_STORED_REPLY : HOLD_BYTES;
    return { holdBytes, maxBytes: maxHeldBytes, clears: async () => true, text };
  }

  private async judge(document: Document, status: number): Promise<string | undefined> {
    const { guarded, call } = this;
    await this.watch?.read(document, status);
    return guarded && this.editsLists ? withApprovalIds(document, guarded, call.config.maxBodyBytes) : undefined;
  }
}
