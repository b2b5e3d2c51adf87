// `gate.keepAuditFor`: deletes the oldest rows, and adds a row that says so.
import type { Store } from "../store/store.js";
import type { Database } from "../store/tables.js";
import { append } from "./trail.js";

/** Each batch must stay well within the store's time limit. */
const BATCH = 2000;

export interface Pruning {
  readonly rows: number;
  readonly throughId: number;
  readonly olderThan: string;
}

/** Only from the start, so that what is left has no holes. Returns whether there may be more. */
async function pruneBatch(db: Database, cutoff: number): Promise<boolean> {
  const oldest = await db.selectFrom("audit").select(["id", "time", "event"]).orderBy("id").limit(BATCH).execute();
  const firstKept = oldest.findIndex(({ time }) => time >= cutoff);
  const due = firstKept < 0 ? oldest : oldest.slice(0, firstKept);
  const last = due.at(-1);
  // An idle trail would otherwise replace its one record of a pruning for ever.
  if (!last || (due.length < BATCH && due.every(({ event }) => event === "pruned"))) return false;
  const pruning: Pruning = { rows: due.length, throughId: last.id, olderThan: new Date(cutoff).toISOString() };
  // First, since SQLite would give an empty table's next row the id 1.
  await append(db, { event: "pruned", target: "waybill", operation: "keepAuditFor", details: JSON.stringify(pruning) });
  await db.insertInto("prunings").values({ through_id: last.id }).execute();
  await db.deleteFrom("audit").where("id", "<=", last.id).execute();
  return due.length === BATCH;
}

export async function pruneTrail(store: Store, keepMs: number): Promise<void> {
  const cutoff = Date.now() - keepMs;
  while (await store.transaction("pruning", (db) => pruneBatch(db, cutoff)));
}
