// What an MCP stream that has ended leaves for the one that replaces it, which may come to any replica.
import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Store } from "./store.js";
import type { Database, EndedStreamRow } from "./tables.js";

/** Clients come back within seconds, or after a restart. */
const KEPT_MS = 5 * 60_000;
const BATCH = 500;
const MAX_IN_MEMORY = 100_000;

/** Streams with no session share a key, so a key can have several states. Each is taken once. */
export interface EndedStreams {
  leave(key: string, state: string): Promise<void>;
  /** Takes one that is not `present`, if there is such a one. */
  take(key: string, present: string): Promise<string | undefined>;
}

export function storedEndedStreams(store: Store): EndedStreams {
  const inTurn = pLimit(1);
  let next: { rows: EndedStreamRow[]; written: Promise<void> } | undefined;

  /** Thousands of streams can end at once, so those that wait share a statement. */
  function newBatch(): NonNullable<typeof next> {
    const rows: EndedStreamRow[] = [];
    const written = inTurn(async () => {
      if (next?.rows === rows) next = undefined;
      await (await store.ready()).insertInto("ended_streams").values(rows).execute();
    });
    return { rows, written };
  }

  return {
    leave(key, state) {
      if (!next || next.rows.length >= BATCH) next = newBatch();
      next.rows.push({ id: randomUUID(), key, state, left_at: Date.now() });
      return next.written;
    },
    async take(key, present) {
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
  const left = new LRUCache<string, readonly string[]>({
    ttl: KEPT_MS,
    maxSize: MAX_IN_MEMORY,
    sizeCalculation: (states) => states.length + 1,
  });
  return {
    leave: async (key, state) => void left.set(key, [...(left.get(key) ?? []), state]),
    async take(key, present) {
      const states = left.get(key);
      if (!states) return undefined;
      const index = states.findIndex((state) => state !== present);
      left.set(key, states.toSpliced(index, 1));
      return states.at(index);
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
