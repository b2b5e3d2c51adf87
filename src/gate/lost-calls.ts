// A background job: gives an ending to each call whose gate has died, whichever replica that was.
import { settle } from "../approvals/ending.js";
import { appendRows, keyOfLoss, keyOfRefusal, type NewRow, recordedEntryOf, rowOf } from "../audit/trail.js";
import { fullDigestOf } from "../base/digest.js";
import type { Config } from "../config/config.js";
import { doubtLapsed, takeAbandoned } from "../store/leases.js";
import type { Store } from "../store/store.js";
import type { Database } from "../store/tables.js";

/** An approved call costs several queries, and the rows of running calls wait meanwhile. */
const BATCH = 100;

/** A row can be stored though the store reported a failure. Its call was then refused, and did not run. */
async function refusedAmong(db: Database, callIds: readonly string[]): Promise<Set<string>> {
  const byKey = new Map(callIds.map((id) => [fullDigestOf(keyOfRefusal(id)), id]));
  const refusals = await db
    .selectFrom("audit")
    .select("idempotency_key")
    .where("idempotency_key", "in", [...byKey.keys()])
    .execute();
  return new Set(refusals.flatMap(({ idempotency_key }) => byKey.get(String(idempotency_key)) ?? []));
}

/** Gives the rows that it has added. Undefined if no call was left to end. */
async function endSome(store: Store, db: Database, config: Config): Promise<NewRow[] | undefined> {
  const leases = await takeAbandoned(store, db, BATCH);
  if (leases.length === 0) return undefined;
  const rowIds = leases.map(({ audit_id }) => audit_id);
  const openings = await db.selectFrom("audit").selectAll().where("id", "in", rowIds).orderBy("id").execute();
  const callIds = leases.map(({ call_id }) => call_id);
  const refused = await refusedAmong(db, callIds);
  for (const { approval_id: approvalId, opens_call: spendId } of openings) {
    if (approvalId && spendId) await settle(db, config, { approvalId, spendId }, "lost");
  }
  const endings = openings.map((row) => {
    const ends = String(row.opens_call);
    const outcome = refused.has(ends) ? "not_run" : "lost";
    return rowOf({ ...recordedEntryOf(row), event: "outcome", outcome, details: undefined, ends }, keyOfLoss(ends));
  });
  await appendRows(db, endings);
  // A call whose row has been pruned needs no ending.
  await db.deleteFrom("leases").where("call_id", "in", callIds).execute();
  return endings;
}

export async function endLostCalls(store: Store, config: Config, onLost?: (calls: number) => void): Promise<void> {
  if (!(await doubtLapsed(store))) return;
  const next = (): Promise<NewRow[] | undefined> => store.transaction("trail", (db) => endSome(store, db, config));
  for (let endings = await next(); endings; endings = await next()) {
    onLost?.(endings.filter(({ outcome }) => outcome === "lost").length);
  }
}
