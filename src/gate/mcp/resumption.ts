// A server may close a call's stream and send the result on a later GET with Last-Event-ID, through any replica.
// With no store the streams cannot be tied together, so the metrics count each such call as lost.
import { fullDigestOf } from "../../base/digest.js";
import { RENEW_EVERY_MS } from "../../store/leases.js";
import { addCall, endCall, findCall, findCallByEvent, prolongCall } from "../../store/resumable-calls.js";
import type { Store } from "../../store/store.js";
import type { Database, ResumableCallRow } from "../../store/tables.js";
import { type Refusal, refuse } from "../decision.js";
import { repeatWhileOpen } from "../open-calls.js";
import { comeBackLater, namedEventId, wordOfNamedEvent } from "./event-ids.js";
import type { PendingCall } from "./pending-call.js";
import type { McpReader, McpStep } from "./reader.js";
import { callIdIn } from "./resumed-call.js";

const RENEWALS_PER_WAIT = 3;

const WAS_CUT = refuse("access_denied", "The gateway has cut this call off, so it cannot be resumed. It may have run.");

/** The form of the keys in `stream_events`. */
function eventKey({ call, session }: McpReader, eventId: string): string {
  const { name, principal, caller, token } = call;
  const who = [principal.issuer, token && (principal.subject ?? [principal.key]), caller?.tenant];
  return fullDigestOf([name, session.id, ...who, eventId]);
}

export function resumption(mcp: McpReader): McpStep | undefined {
  const { config, services } = mcp.call;
  return services.store && config.gate && new Resumption(mcp, services.store, config.gate.resumeMs);
}

/** Finds the call that a GET resumes, and stores a call that has given out an event id. */
class Resumption implements McpStep {
  private hasIds = false;
  /** Whether the store has the call. A write that failed may still have been made. */
  private saved: "no" | "maybe" | "yes" = "no";
  private prolongedAt = 0;

  constructor(
    private readonly mcp: McpReader,
    private readonly store: Store,
    private readonly waitMs: number,
  ) {}

  async admit(): Promise<Refusal | undefined> {
    const { mcp } = this;
    const row = mcp.isResuming ? await this.findResumed().catch((error) => comeBackLater(mcp, error)) : undefined;
    if (row && "failure" in row) return row;
    if (row?.state === "cut") return WAS_CUT;
    if (!row || row.state === "answered") return undefined;
    const pending: PendingCall = JSON.parse(row.record);
    mcp.progress.pending = pending;
    mcp.call.notes.approval_id = pending.approvalId;
    this.endWithOutcome(pending);
    this.keepWaiting(pending);
    await this.prolong(pending);
    return undefined;
  }

  /** A client can resume while this stream still looks open, so an audited call is saved before its ids pass. */
  async beforePassing(eventIds: readonly string[], isLast: boolean): Promise<void> {
    const pending = this.unanswered;
    if (!pending) return;
    this.hasIds ||= eventIds.length > 0;
    if (pending.isAudited || isLast) await this.save(pending);
  }

  async finish(): Promise<void> {
    const pending = this.unanswered;
    if (pending) await this.save(pending);
    if (!pending || this.saved !== "yes") return;
    this.mcp.progress.suspendedMs = this.waitMs;
    await this.prolong(pending);
  }

  private get unanswered(): PendingCall | undefined {
    return this.mcp.progress.outcome === undefined ? this.mcp.progress.pending : undefined;
  }

  private async findResumed(): Promise<ResumableCallRow | undefined> {
    const word = await wordOfNamedEvent(this.mcp);
    if (word === undefined) return findCallByEvent(this.store, eventKey(this.mcp, namedEventId(this.mcp)));
    const id = callIdIn(word);
    return id === undefined ? undefined : findCall(this.store, id);
  }

  /** If the store fails, the next save tries again. */
  private async save(pending: PendingCall): Promise<void> {
    if (!this.hasIds || this.saved === "yes") return;
    this.endWithOutcome(pending);
    const adding = addCall(this.store, pending.id, JSON.stringify(pending), Date.now() + this.waitMs);
    await this.mcp.call.services.attempt(adding.then(() => this.keepWaiting(pending)));
  }

  /** A call that is in the store must be ended there, or it would later be recorded as lost. */
  private endWithOutcome({ id }: PendingCall): void {
    const { progress } = this.mcp;
    const run = (db: Database): Promise<void> => endCall(db, id, progress.outcome === "cut" ? "cut" : "answered");
    if (this.saved === "no") progress.outcomeWrites.push({ run });
    this.saved = "maybe";
  }

  private keepWaiting(pending: PendingCall): void {
    this.saved = "yes";
    this.prolongedAt = Date.now();
    const dueMs = this.waitMs / RENEWALS_PER_WAIT;
    // A renewal that has failed stays due, so it is made soon after the store is back.
    const renew = (): unknown => this.unanswered && Date.now() - this.prolongedAt >= dueMs && this.prolong(pending);
    repeatWhileOpen(this.mcp.call.signal, Math.min(RENEW_EVERY_MS, dueMs / 2), renew);
  }

  private prolong({ id }: PendingCall): Promise<void> {
    const now = Date.now();
    const prolonging = prolongCall(this.store, id, now + this.waitMs).then(() => {
      this.prolongedAt = now;
    });
    return this.mcp.call.services.attempt(prolonging);
  }
}
