// PostgreSQL gives a row its id before its transaction commits, so row 8 can appear before row 7. A reader that went
// on from 8 would never see 7.
import { setTimeout } from "node:timers/promises";
import { type Engine, StoreError } from "../store/engine.js";
import type { Database } from "../store/tables.js";

const POLL_MS = 20;
const MAX_WAIT_MS = 30_000;

/** An id at or below which no row can still appear. */
export async function settledId(db: Database, engine: Engine): Promise<number> {
  const newest = await db.selectFrom("audit").select("id").orderBy("id", "desc").limit(1).executeTakeFirst();
  const writers = new Set(await engine.openWriters(db, "audit"));
  const deadline = Date.now() + MAX_WAIT_MS;
  while (writers.size > 0 && (await engine.openWriters(db, "audit")).some((writer) => writers.has(writer))) {
    if (Date.now() > deadline) throw new StoreError(`a write to the trail has been open for ${MAX_WAIT_MS / 1000} s`);
    await setTimeout(POLL_MS);
  }
  return newest?.id ?? 0;
}
