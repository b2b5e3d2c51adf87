// A server may close a call's stream and send the result on a later GET with Last-Event-ID, through any replica.
import { hash } from "node:crypto";
import { RENEW_EVERY_MS } from "../../store/leases.js";
import { addCall, addEvents, endCall, findCall, prolongCall } from "../../store/resumable-calls.js";
import type { Store } from "../../store/store.js";
import type { Database, ResumableCallRow } from "../../store/tables.js";
import { type Refusal, refuse } from "../decision.js";
import { repeatWhileOpen } from "../open-calls.js";
import type { PendingCall } from "./pending-call.js";
import type { McpReader, McpStep } from "./reader.js";

const RENEWALS_PER_WAIT = 3;
/** While the store is down, the newest event ids wait for it. A client resumes from the last one that it got. */
const MAX_UNSAVED_EVENTS = 1000;

const WAS_CUT = refuse("access_denied", "The gateway has cut this call off, so it cannot be resumed. It may have run.");

/** An event id means nothing outside its server and session, and proves no caller. The store holds keys of this form. */
function eventKey({ call, session }: McpReader, eventId: string): string {
  const { name, principal, caller, token } = call;
  const who = [principal.issuer, token && (principal.subject ?? [principal.key]), caller?.tenant];
  return hash("sha256", JSON.stringify([name, session.id, ...who, eventId]), "base64url");
}

export function resumption(mcp: McpReader): McpStep | undefined {
  const { config, services } = mcp.call;
  return services.store && config.gate && new Resumption(mcp, services.store, config.gate.resumeMs);
}

/** Finds the call that a GET resumes, and stores the event ids from which a call can be resumed. */
class Resumption implements McpStep {
  private unsavedEvents: string[] = [];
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
    const row = mcp.isResuming ? await this.findResumed() : undefined;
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

  /** A client can resume while this stream still looks open, so an audited call's ids are saved before they pass. */
  async beforePassing(eventIds: readonly string[], isLast: boolean): Promise<void> {
    const pending = this.unanswered;
    if (!pending) return;
    this.unsavedEvents = this.unsavedEvents.concat(eventIds).slice(-MAX_UNSAVED_EVENTS);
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

  /** Undefined if the event id is unknown. */
  private findResumed(): Promise<ResumableCallRow | undefined> {
    const { call } = this.mcp;
    const key = eventKey(this.mcp, String(call.headers.get("last-event-id")).trim());
    return findCall(this.store, key).catch((error) => {
      // With no trail, only a metric depends on it.
      if (call.hasTrail) throw error;
      return void call.services.monitor.failed(error);
    });
  }

  /** If the store fails, the next save tries the same ids again. */
  private async save(pending: PendingCall): Promise<void> {
    if (this.unsavedEvents.length > 0) await this.mcp.call.services.attempt(this.saveEvents(pending));
  }

  private async saveEvents(pending: PendingCall): Promise<void> {
    if (this.saved !== "yes") {
      this.endWithOutcome(pending);
      await addCall(this.store, pending.id, JSON.stringify(pending), Date.now() + this.waitMs);
      this.keepWaiting(pending);
    }
    const keys = [...new Set(this.unsavedEvents)].map((eventId) => eventKey(this.mcp, eventId));
    await addEvents(this.store, pending.id, keys);
    this.unsavedEvents = [];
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
