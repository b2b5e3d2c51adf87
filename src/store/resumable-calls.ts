// MCP calls whose result may arrive on another stream.
import { sql } from "kysely";
import type { Store } from "./store.js";
import type { Database, ResumableCallRow } from "./tables.js";

/** A call that has ended is kept this long, so that a result that comes late still finds it. */
const KEPT_MS = 24 * 60 * 60_000;
const BATCH = 500;
/** Each costs several queries to end, and the rows of running calls wait meanwhile. */
const OVERDUE_BATCH = 100;

export async function addCall(store: Store, id: string, record: string, waitsUntil: number): Promise<void> {
  const db = await store.ready();
  await db
    .insertInto("resumable_calls")
    .values({ id, state: "waiting", record, waits_until: waitsUntil })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function findCall(store: Store, id: string): Promise<ResumableCallRow | undefined> {
  const db = await store.ready();
  return db.selectFrom("resumable_calls").selectAll().where("id", "=", id).executeTakeFirst();
}

/** For a store from before `given_events`, which has its calls' event ids in `stream_events`. Nothing adds to that. */
export async function findCallByEvent(store: Store, eventKey: string): Promise<ResumableCallRow | undefined> {
  const db = await store.ready();
  return db
    .selectFrom("stream_events")
    .innerJoin("resumable_calls", "resumable_calls.id", "stream_events.call_id")
    .selectAll("resumable_calls")
    .where("stream_events.key", "=", eventKey)
    .executeTakeFirst();
}

export async function prolongCall(store: Store, id: string, waitsUntil: number): Promise<void> {
  const db = await store.ready();
  await db.updateTable("resumable_calls").set({ waits_until: waitsUntil }).where("id", "=", id).execute();
}

/** It adds the call if need be, so that an `addCall` which is still on its way cannot make it wait again. */
export async function endCall(db: Database, id: string, state: "answered" | "lost" | "cut"): Promise<void> {
  await db
    .insertInto("resumable_calls")
    .values({ id, state, record: "{}", waits_until: Date.now() })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ state }))
    .execute();
}

function overdue(db: Database) {
  return db.selectFrom("resumable_calls").where("state", "=", "waiting").where("waits_until", "<", Date.now());
}

/** Whether any call is overdue. If one is, this writes to its row, and so fails unless a gate could prolong it. */
export async function probeOverdue(db: Database): Promise<boolean> {
  const some = await overdue(db).select(["id", "waits_until"]).limit(1).executeTakeFirst();
  if (!some) return false;
  await db
    .updateTable("resumable_calls")
    .set({ waits_until: some.waits_until - 1 })
    .where((row) => row.and(some))
    .execute();
  return true;
}

/** The calls that nobody had resumed by this moment, each once, in batches. */
export async function* overdueCalls(db: Database): AsyncIterable<ResumableCallRow[]> {
  const first = overdue(db).selectAll().orderBy("waits_until").orderBy("id").limit(OVERDUE_BATCH);
  let rows = await first.execute();
  for (let last = rows.at(-1); last; last = rows.at(-1)) {
    yield rows;
    rows = await first.where(sql<boolean>`(waits_until, id) > (${last.waits_until}, ${last.id})`).execute();
  }
}

export async function isOverdue(db: Database, id: string): Promise<boolean> {
  return (await overdue(db).select("id").where("id", "=", id).execute()).length > 0;
}

export async function sweepEndedCalls(db: Database): Promise<void> {
  const ended = db
    .selectFrom("resumable_calls")
    .select("id")
    .where("state", "in", ["answered", "lost", "cut"])
    .where("waits_until", "<", Date.now() - KEPT_MS)
    .limit(BATCH);
  for (let rows = await ended.execute(); rows.length > 0; rows = await ended.execute()) {
    const ids = rows.map(({ id }) => id);
    await db.deleteFrom("stream_events").where("call_id", "in", ids).execute();
    // A lease that was left behind would have the call recorded as lost, once nothing shows that it has ended.
    await db.deleteFrom("leases").where("call_id", "in", ids).execute();
    await db.deleteFrom("resumable_calls").where("id", "in", ids).execute();
  }
}
