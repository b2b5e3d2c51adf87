// What becomes of a spent approval: its call runs on, ends, is lost, or turns out not to have run.
// Each write here may be repeated, and may come late, after the approval has been given back and spent again.
import { sql, type UpdateQueryBuilder, type UpdateResult } from "kysely";
import { append, type Correlation } from "../audit/trail.js";
import type { Config } from "../config/config.js";
import { LEASE_MS } from "../store/leases.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database, Tables } from "../store/tables.js";
import { announce } from "./notices/queue.js";
import { outcomeInReply } from "./outcome.js";
import { summaries } from "./rows.js";

/** Time for a gate that was cut off from the store to say that its call still runs. */
const LAPSE_GRACE_MS = 15_000;
/** A loss that is older than this is no news, as in a store of an earlier release. */
const NEWS_MS = 86_400_000;
const BATCH = 25;

/** One use of an approval. */
export interface Spend {
  readonly approvalId: string;
  /** Undefined if an earlier release spent it. */
  readonly spendId?: string | undefined;
}

function updateOf(
  db: Database,
  { approvalId, spendId }: Spend,
): UpdateQueryBuilder<Tables, "approvals", "approvals", UpdateResult> {
  return db
    .updateTable("approvals")
    .where((row) => row.and({ id: approvalId, status: "spent" }))
    .where(sql`coalesce(spend_id, '')`, "=", spendId ?? "");
}

/** Marks the call as running for `leaseMs` more, unless it has been settled. */
export async function renewLease(store: Store, spend: Spend, leaseMs = LEASE_MS): Promise<void> {
  await updateOf(await store.ready(), spend)
    .set({ running_until: Date.now() + leaseMs })
    .where("running_until", "is not", null)
    .execute();
}

/** Ends the lease, and keeps `reply` for retries. A result can still take the place of `lost`, and of nothing else. */
export async function settle(
  db: Database,
  config: Config,
  spend: Spend,
  outcome: string,
  reply?: string,
): Promise<void> {
  const settled = await updateOf(db, spend)
    .set({ outcome, reply, running_until: null, ended_at: Date.now() })
    .where((row) =>
      row.or([row("outcome", "is", null), row.and([row("outcome", "=", "lost"), row("outcome", "!=", outcome)])]),
    )
    .where("reply", "is", null)
    .returningAll()
    .executeTakeFirst();
  if (settled) await announce(db, config, settled, "ran");
}

/** Only for a call that provably did not run. The expiry stands, and a revocation that came meanwhile wins. */
export async function giveBack(db: Database, spend: Spend, call: Correlation, proof: string): Promise<void> {
  const status = sql<ApprovalRow["status"]>`case when revoked_at is null then 'approved' else 'revoked' end`;
  const returned = await updateOf(db, spend)
    .set({ status, spent_at: null, running_until: null })
    // One that is recorded as lost could not be revoked since, and people have been told of it.
    .where("running_until", "is not", null)
    .returning("status")
    .executeTakeFirst();
  if (!returned) return;
  await append(db, { ...call, event: "approval_returned", outcome: proof, details: JSON.stringify(returned) });
}

/**
 * A background job: settles as `lost` the calls whose gate has died, so that somebody is told. It leaves out those
 * that the gate settles together with their ending in the trail.
 */
export async function settleLapsed(store: Store, config: Config): Promise<void> {
  const now = Date.now();
  const reader = await store.ready();
  const lapsed = await reader
    .selectFrom("approvals")
    .select("id")
    .where("running_until", "<", now - LAPSE_GRACE_MS)
    .where(sql`coalesce(spend_id, '')`, "not in", reader.selectFrom("leases").select("call_id"))
    .limit(BATCH)
    .execute();
  for (const { id } of lapsed) {
    await store.transaction(id, async (db) => {
      const lost = await db
        .updateTable("approvals")
        .set((row) => ({ outcome: "lost", ended_at: row.ref("running_until"), running_until: null }))
        .where("id", "=", id)
        .where("running_until", "<", now - LAPSE_GRACE_MS)
        .returningAll()
        .executeTakeFirst();
      if (lost && now - Number(lost.ended_at) < NEWS_MS) await announce(db, config, lost, "ran");
    });
  }
  if (lapsed.length === BATCH) await settleLapsed(store, config);
}

/** `approvals.keepRepliesFor`. The outcome stays, so a retry is still told that the call has run. */
export async function dropReplies(store: Store, keepMs: number): Promise<void> {
  const db = await store.ready();
  const cutoff = Date.now() - keepMs;
  const due = summaries(db)
    .where("reply", "is not", null)
    .where("spent_at", "<", cutoff)
    .where(sql`coalesce(ended_at, 0)`, "<", cutoff)
    .limit(BATCH);
  for (let rows = await due.execute(); rows.length > 0; rows = await due.execute()) {
    for (const { id, outcome, reply } of rows) {
      const kept = outcome ?? outcomeInReply(String(reply));
      await db.updateTable("approvals").set({ reply: null, outcome: kept }).where("id", "=", id).execute();
    }
  }
}
