// One stream's wait for the result of an MCP call.
import { RENEW_EVERY_MS, renewLease } from "../../approvals/spending.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { type Key, key } from "../../envelope/keys.js";
import { endCall } from "../../store/resumable-calls.js";
import type { Database } from "../../store/tables.js";
import type { GateCall } from "../call.js";
import { errorCodeOf, type Guard, type Services } from "../guard.js";
import type { Document } from "../reply/reading.js";
import { auditedResult } from "./audited.js";
import { outcomeEntry, type PendingCall, settleApproval } from "./pending-call.js";
import { Resumption } from "./resumption.js";
import { replyToStore } from "./stored-reply.js";

/** What is read of each message from the server. `fields` are those of a tool's result that the trail holds. */
export function messageKeys(fields: readonly string[]): Key {
  const content = { ...key("structuredContent", ...fields.map((name) => key(name))), isOnlyInObject: true };
  const audited = fields.length > 0 ? [content] : [];
  const result = key("result", key("resultType"), key("isError"), key("tools"), ...audited);
  return key("", key("id"), key("method"), key("error", key("code")), result);
}

function outcomeOf(message: Excerpt): string | undefined {
  if (message.get("error")?.kind === "object") return "rpc_error";
  const result = message.get("result");
  if (result?.kind !== "object") return undefined;
  if (result.get("resultType")?.value === "input_required") return "input_required";
  return result.get("isError")?.value === true ? "tool_error" : "ok";
}

export class OutcomeWatch {
  outcome: string | undefined;
  private readonly resumption: Resumption | undefined;
  private readonly renewingLease: NodeJS.Timeout | undefined;

  constructor(
    call: GateCall,
    readonly pending: PendingCall,
    private readonly services: Services,
    private readonly notes: Guard["notes"],
    private readonly isResumed: boolean,
  ) {
    const { store } = services;
    const waitMs = call.config.gate?.resumeMs ?? 0;
    this.resumption = store && new Resumption(call, pending, store, services, waitMs, isResumed);
    if (pending.approvalId) this.renewingLease = setInterval(() => this.renewLease(), RENEW_EVERY_MS);
  }

  /** A resumed stream has begun, so the call's wait for one starts afresh. */
  async resume(): Promise<void> {
    await Promise.all([this.resumption?.prolong(), this.renewLease()]);
  }

  async read(document: Document, status: number): Promise<void> {
    if (this.outcome !== undefined) return;
    const message = document.root.objects.find((each) => this.answersCall(each, document, status));
    const outcome = message && outcomeOf(message);
    if (!outcome) return;
    this.notes.mcp_outcome = outcome;
    this.notes.rpc_error_code = errorCodeOf(message);
    const reply = this.pending.approvalId && (await replyToStore(document, message, outcome));
    await this.record(outcome, auditedResult(message, this.pending.fields), reply);
  }

  /** A client can resume while this stream still looks open, so an audited call's ids are saved before they pass. */
  async beforePassing(eventIds: readonly string[], isLast: boolean): Promise<void> {
    if (this.outcome !== undefined) return;
    this.resumption?.add(eventIds);
    if (this.pending.isAudited || isLast) await this.resumption?.save();
  }

  /** The stream is over. */
  async finish(): Promise<void> {
    if (this.outcome !== undefined) return;
    clearInterval(this.renewingLease);
    await this.resumption?.suspend();
    if (this.resumption?.isSaved) await this.renewLease(this.resumption.waitMs);
    else await this.record(this.pending.rpcId === undefined ? "none" : "lost");
  }

  /** A stream also carries the server's own requests, whose ids can be the same, and a batch has several answers. */
  private answersCall(message: Excerpt, { root, isEvent }: Document, status: number): boolean {
    const { rpcId } = this.pending;
    if (message.get("method")) return false;
    // An error with no id may be about the request, such as a resumption that failed, and say nothing of the call.
    const isWholeResponse = !isEvent && message === root && !this.isResumed;
    if (status < 300 && (isWholeResponse || rpcId === undefined)) return true;
    return rpcId !== undefined && String(message.get("id")?.value) === String(JSON.parse(rpcId));
  }

  private async renewLease(leaseMs?: number): Promise<void> {
    const { store, attempt } = this.services;
    const { approvalId } = this.pending;
    if (store && approvalId) await attempt(renewLease(store, approvalId, leaseMs));
  }

  /** The call has run, so its result goes to the client even if the store is down. */
  private async record(outcome: string, result?: string, reply?: string): Promise<void> {
    const { pending, resumption } = this;
    const { store, trail, monitor, attempt } = this.services;
    this.outcome = outcome;
    clearInterval(this.renewingLease);
    resumption?.stop();
    if (outcome !== "none") monitor.ended("mcp", pending.name, pending.method, outcome);

    const change = async (db: Database): Promise<void> => {
      if (resumption?.mayBeSaved) await endCall(db, pending.id, "answered");
      await settleApproval(db, pending, reply);
    };
    const hasChange = resumption?.mayBeSaved || pending.approvalId !== undefined;
    if (pending.isAudited) {
      const options = { key: pending.id, change: hasChange ? change : undefined, bytes: reply?.length };
      await trail.after(outcomeEntry(pending, outcome, result), options);
    } else if (store && hasChange) {
      await attempt(store.ready().then(change));
    }
  }
}
