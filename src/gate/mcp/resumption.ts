// A server may close a call's stream and send the result on a later GET with Last-Event-ID, through any replica.
import { hash } from "node:crypto";
import {
  addCall,
  addEvents,
  endCall,
  findCall,
  isOverdue,
  overdueCalls,
  prolongCall,
} from "../../store/resumable-calls.js";
import type { Store } from "../../store/store.js";
import type { Database } from "../../store/tables.js";
import type { GateCall } from "../call.js";
import type { Services } from "../guard.js";
import { outcomeEntry, type PendingCall, settleApproval } from "./pending-call.js";

const RENEWALS_PER_WAIT = 3;
/** While the store is down, the newest event ids wait for it. A client resumes from the last one that it got. */
const MAX_UNSAVED_EVENTS = 1000;

/** An event id means nothing outside its server and session, and is no proof of who is calling. */
function eventKey({ name, headers, caller }: GateCall, eventId: string): string {
  const scope = [name, headers.get("mcp-session-id"), caller?.issuer, caller?.subject, caller?.tenant];
  return hash("sha256", JSON.stringify([...scope, eventId]), "base64url");
}

/** The call whose stream this request resumes, unless its result has been seen already. */
export async function resumedCall(call: GateCall, store: Store): Promise<PendingCall | undefined> {
  const eventId = call.headers.get("last-event-id");
  const row = eventId === undefined ? undefined : await findCall(store, eventKey(call, eventId.trim()));
  return row && row.state !== "answered" ? JSON.parse(row.record) : undefined;
}

/** Keeps the way back to a call open, from one of its streams. */
export class Resumption {
  /** A write that failed may still have been made. */
  mayBeSaved: boolean;
  private unsavedEvents: string[] = [];
  private renewing: NodeJS.Timeout | undefined;
  private hasStopped = false;

  constructor(
    private readonly call: GateCall,
    private readonly pending: PendingCall,
    private readonly store: Store,
    private readonly services: Services,
    readonly waitMs: number,
    /** Whether the store has the call. */
    public isSaved: boolean,
  ) {
    this.mayBeSaved = isSaved;
    if (isSaved) this.keepWaiting();
  }

  add(eventIds: readonly string[]): void {
    this.unsavedEvents = this.unsavedEvents.concat(eventIds).slice(-MAX_UNSAVED_EVENTS);
  }

  /** Makes the event ids so far lead to the call. If the store fails, the next save tries them again. */
  save(): Promise<void> {
    return this.services.attempt(this.saveEvents());
  }

  /** The stream has ended with no result. The call waits for another. */
  async suspend(): Promise<void> {
    this.stop();
    await this.save();
    if (this.isSaved) await this.prolong();
  }

  stop(): void {
    this.hasStopped = true;
    clearInterval(this.renewing);
  }

  private async saveEvents(): Promise<void> {
    if (this.unsavedEvents.length === 0) return;
    if (!this.isSaved) {
      this.mayBeSaved = true;
      await addCall(this.store, this.pending.id, JSON.stringify(this.pending), Date.now() + this.waitMs);
      this.isSaved = true;
      this.keepWaiting();
    }
    const keys = [...new Set(this.unsavedEvents)].map((eventId) => eventKey(this.call, eventId));
    await addEvents(this.store, this.pending.id, keys);
    this.unsavedEvents = [];
  }

  private keepWaiting(): void {
    if (!this.hasStopped) this.renewing = setInterval(() => this.prolong(), this.waitMs / RENEWALS_PER_WAIT);
  }

  prolong(): Promise<void> {
    return this.services.attempt(prolongCall(this.store, this.pending.id, Date.now() + this.waitMs));
  }
}

async function giveUp(pending: PendingCall, store: Store, { trail, monitor }: Services): Promise<void> {
  let isCounted = false;
  const change = async (db: Database): Promise<void> => {
    await endCall(db, pending.id, "lost");
    await settleApproval(db, pending);
    // The change is made again if its transaction fails.
    if (!isCounted) monitor.ended("mcp", pending.name, pending.method, "lost");
    isCounted = true;
  };
  // Another replica may have given up first, or seen the result.
  const unless = async (db: Database): Promise<boolean> => !(await isOverdue(db, pending.id));
  if (pending.isAudited)
    await trail.after(outcomeEntry(pending, "lost"), { key: `${pending.id} lost`, change, unless });
  else await store.transaction(pending.id, async (db) => (await unless(db)) || change(db));
}

/** Records as `lost` the calls that nobody has resumed in time, whichever replica forwarded them. */
export async function giveUpOverdueCalls(store: Store, services: Services): Promise<void> {
  // An overdue call's row, or its result, may be among those that wait.
  if (services.trail.isBehind) return;
  const rows = await overdueCalls(await store.ready());
  await Promise.all(rows.map(({ record }) => giveUp(JSON.parse(record), store, services)));
}
