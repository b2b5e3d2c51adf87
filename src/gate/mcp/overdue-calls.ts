// A background job: records as `lost` the calls that nobody has resumed in time, whichever replica forwarded them.
import { settle } from "../../approvals/ending.js";
import { keyOfLoss } from "../../audit/trail.js";
import type { Config } from "../../config/config.js";
import { endCall, isOverdue, overdueCalls } from "../../store/resumable-calls.js";
import type { Store } from "../../store/store.js";
import type { Database } from "../../store/tables.js";
import type { Services } from "../services.js";
import { outcomeEntry, type PendingCall, spendOf } from "./pending-call.js";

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

export async function giveUpOverdueCalls(store: Store, config: Config, services: Services): Promise<void> {
  // An overdue call's row, or its result, may be among those that wait.
  if (services.trail.isBehind) return;
  const rows = await overdueCalls(await store.ready());
  await Promise.all(rows.map(({ record }) => giveUp(JSON.parse(record), store, config, services)));
}
