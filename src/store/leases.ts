// The leases of calls that have a row in the trail and no ending. Triggers on the trail add and delete them.
import type { Store } from "./store.js";
import type { Database, LeaseRow } from "./tables.js";

/** A call counts as running for this long after its gate last said so. */
export const LEASE_MS = 6000;
export const RENEW_EVERY_MS = 2000;
/** Time for a gate that was cut off from the store to say that its calls still run, or how they ended. */
export const DOUBT_MS = 10_000;

/** A lease that is locked is being ended, and waiting for it could deadlock with the rows that end it. */
export async function renewLeases(store: Store, callIds: readonly string[]): Promise<void> {
  const db = await store.ready();
  const own = db
    .selectFrom("leases")
    .select("call_id")
    .where((row) => store.isOneOf(row.ref("call_id"), callIds))
    .modifyEnd(store.skipLocked);
  await db
    .updateTable("leases")
    .set({ renewed_at: Date.now(), doubted_at: null })
    .where("call_id", "in", own)
    .execute();
}

/**
 * Marks the leases that have run out, and says whether any has been marked for long enough. Marking is a write, so the
 * time to answer begins only once the store works, however long it was down. With no such lease, this only reads.
 */
export async function doubtLapsed(store: Store): Promise<boolean> {
  const db = await store.ready();
  const lapsedBefore = Date.now() - LEASE_MS;
  const fresh = notResumable(db).where("doubted_at", "is", null).where("renewed_at", "<", lapsedBefore);
  if (await fresh.select("call_id").limit(1).executeTakeFirst()) {
    await db
      .updateTable("leases")
      .set({ doubted_at: Date.now() })
      .where("call_id", "in", fresh.select("call_id").modifyEnd(store.skipLocked))
      .execute();
  }
  return (await abandoned(db).select("call_id").limit(1).executeTakeFirst()) !== undefined;
}

/** A call that can be resumed outlives its gate. It is given up when its own wait is over. */
function notResumable(db: Database) {
  return db
    .selectFrom("leases")
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("resumable_calls").select("id").whereRef("id", "=", "leases.call_id"))),
    );
}

function abandoned(db: Database) {
  return notResumable(db).where("doubted_at", "<", Date.now() - DOUBT_MS);
}

/** Some of the leases that no gate has answered for. They stay locked until the transaction ends. */
export function takeAbandoned(store: Store, transaction: Database, limit: number): Promise<LeaseRow[]> {
  return abandoned(transaction).selectAll().orderBy("audit_id").limit(limit).modifyEnd(store.skipLocked).execute();
}
