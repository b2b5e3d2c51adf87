// What an MCP stream that has ended leaves for the one that replaces it, which may come to any replica.
import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { batchesOf } from "../base/batches.js";
import { digestOf } from "../base/digest.js";
import type { Store } from "./store.js";
import type { Database, EndedStreamRow } from "./tables.js";

/** Clients come back within seconds, or after a restart. */
const KEPT_MS = 5 * 60_000;
const BATCH = 500;
const MAX_IN_MEMORY = 100_000;
/** For each caller, on each replica. A further one takes the place of the oldest. */
export const MAX_ENDED = 10_000;

export interface StreamName {
  /** A principal's key. */
  readonly owner: string;
  readonly key: string;
}

/** Streams with no session share a key, so a key can have several states. Each is taken once. */
export interface EndedStreams {
  leave(name: StreamName, state: string): Promise<void>;
  /** Takes one that is not `present`, if there is such a one. */
  take(name: StreamName, present: string): Promise<string | undefined>;
}

export function storedEndedStreams(store: Store): EndedStreams {
  const replica = randomUUID();
  const lastTurns = new LRUCache<string, number>({ max: MAX_IN_MEMORY });
  const inTurn = pLimit(1);
  const waiting = new Map<string, EndedStreamRow>();
  let written: Promise<void> | undefined;

  /** A caller's ids come round again, which bounds its rows without counting them. */
  function nextId(owner: string): string {
    const turn = ((lastTurns.get(owner) ?? 0) + 1) % MAX_ENDED;
    lastTurns.set(owner, turn);
    return digestOf([replica, owner, turn]);
  }

  /** Thousands of streams can end at once, so those that wait share their statements, and a failure. */
  async function write(): Promise<void> {
    const rows = [...waiting.values()];
    waiting.clear();
    written = undefined;
    const db = await store.ready();
    const newer = { key: sql<string>`excluded.key`, state: sql<string>`excluded.state`, left_at: Date.now() };
    for (const batch of batchesOf(rows, BATCH)) {
      await db
        .insertInto("ended_streams")
        .values(batch)
        .onConflict((conflict) => conflict.column("id").doUpdateSet(newer))
        .execute();
    }
  }

  return {
    leave({ owner, key }, state) {
      const id = nextId(owner);
      waiting.set(id, { id, key, state, left_at: Date.now() });
      written ??= inTurn(write);
      return written;
    },
    async take({ key }, present) {
      const db = await store.ready();
      const first = db
        .selectFrom("ended_streams")
        .select("id")
        .where("key", "=", key)
        .where("left_at", ">", Date.now() - KEPT_MS)
        .orderBy(sql`state = ${present}`)
        .limit(1)
        .modifyEnd(store.skipLocked);
      const row = await db.deleteFrom("ended_streams").where("id", "=", first).returning("state").executeTakeFirst();
      return row?.state;
    },
  };
}

export function endedStreamsInMemory(): EndedStreams {
  const left = new LRUCache<string, readonly Omit<EndedStreamRow, "id">[]>({
    maxSize: MAX_IN_MEMORY,
    sizeCalculation: (rows) => rows.length + 1,
  });
  function rowsOf(owner: string): Omit<EndedStreamRow, "id">[] {
    const oldest = Date.now() - KEPT_MS;
    return (left.get(owner) ?? []).filter((row) => row.left_at > oldest);
  }
  return {
    async leave({ owner, key }, state) {
      left.set(owner, [...rowsOf(owner).slice(1 - MAX_ENDED), { key, state, left_at: Date.now() }]);
    },
    async take({ owner, key }, present) {
      const rows = rowsOf(owner);
      const matching = rows.filter((row) => row.key === key);
      const taken = matching.find((row) => row.state !== present) ?? matching[0];
      if (taken) left.set(owner, rows.toSpliced(rows.indexOf(taken), 1));
      return taken?.state;
    },
  };
}

export async function sweepEndedStreams(db: Database): Promise<void> {
  const old = db
    .selectFrom("ended_streams")
    .select("id")
    .where("left_at", "<", Date.now() - KEPT_MS)
    .limit(BATCH);
  while ((await db.deleteFrom("ended_streams").where("id", "in", old).returning("id").execute()).length === BATCH);
}
