// A background job: records as `lost` the calls that nobody has resumed in time, whichever replica forwarded them.
import { setTimeout } from "node:timers/promises";
import { settle } from "../../approvals/ending.js";
import { keyOfLoss } from "../../audit/trail.js";
import type { Config, ConfigWith } from "../../config/config.js";
import { DOUBT_MS } from "../../store/leases.js";
import { endCall, isOverdue, overdueCalls, probeOverdue } from "../../store/resumable-calls.js";
import type { Store } from "../../store/store.js";
import type { Database } from "../../store/tables.js";
import type { Services } from "../services.js";
import { outcomeEntry, type PendingCall, spendOf } from "./pending-call.js";

/** Between the writes that show that the store still works. */
const PAUSES = 4;

async function giveUp(pending: PendingCall, store: Store, config: Config, { trail, monitor }: Services): Promise<void> {
  let isCounted = false;
  const change = async (db: Database): Promise<void> => {
    await endCall(db, pending.id, "lost");
    const spend = spendOf(pending);
    if (spend) await settle(db, config, spend, "lost");
    // The change is made again if its transaction fails.
    if (!isCounted) monitor.endedMcp(pending, "lost");
    isCounted = true;
  };
  // Another replica may have given up first, or seen the result.
  const unless = async (db: Database): Promise<boolean> => !(await isOverdue(db, pending.id));
  if (pending.isAudited) {
    await trail.after(outcomeEntry(pending, "lost"), { key: keyOfLoss(pending.id), change, unless });
  } else {
    await store.transaction(pending.id, async (db) => (await unless(db)) || change(db));
  }
}

/** An outage makes running calls overdue too, so their gates get this long with a store that takes writes. */
async function staysOverdue(store: Store, doubtMs: number): Promise<boolean> {
  for (let pauses = 0; await probeOverdue(await store.ready()); pauses++) {
    if (pauses === PAUSES) return true;
    await setTimeout(doubtMs / PAUSES, undefined, { ref: false });
  }
  return false;
}

export async function giveUpOverdueCalls(store: Store, config: ConfigWith<"gate">, services: Services): Promise<void> {
  if (!(await staysOverdue(store, Math.min(DOUBT_MS, config.gate.resumeMs)))) return;
  for await (const rows of overdueCalls(await store.ready())) {
    // An overdue call's row, or its result, may be among those that wait.
    if (services.trail.isBehind) return;
    await Promise.all(rows.map(({ record }) => giveUp(JSON.parse(record), store, config, services)));
  }
}
