// Rows that are written together, each with the change that belongs to it.
import type { Store } from "../store/store.js";
import type { Database } from "../store/tables.js";
import { appendRows, type NewRow } from "./trail.js";

/** A batch must stay well within the store's time limit. */
const MAX_ROWS = 250;
const MAX_BYTES = 2 * 1024 * 1024;
/** A write with a `change` or an `unless` costs queries of its own, so fewer of those fit. */
const MAX_WITH_QUERIES = 25;

export interface Write {
  readonly row: NewRow;
  readonly bytes: number;
  /** An idempotent write in the row's transaction. It is also made when the row's key is already in the trail. */
  readonly change?: ((db: Database) => Promise<unknown>) | undefined;
  /** Asked in the row's transaction, where it sees every earlier row. True skips the row and its change. */
  readonly unless?: ((db: Database) => Promise<boolean>) | undefined;
}

function hasQueries({ change, unless }: Write): boolean {
  return change !== undefined || unless !== undefined;
}

/** As many of the first writes as fit in one batch, and at least one. */
export function firstBatch<Each extends Write>(writes: Iterable<Each>): Each[] {
  const batch: Each[] = [];
  let bytes = 0;
  let withQueries = 0;
  for (const write of writes) {
    batch.push(write);
    bytes += write.bytes;
    if (hasQueries(write)) withQueries++;
    if (batch.length === MAX_ROWS || bytes >= MAX_BYTES || withQueries === MAX_WITH_QUERIES) break;
  }
  return batch;
}

/** Writes all or nothing. Batches with a `change` or an `unless` take turns, on all replicas. */
export async function writeBatch(store: Store, batch: readonly Write[]): Promise<void> {
  if (!batch.some(hasQueries)) {
    const rows = batch.map(({ row }) => row);
    return appendRows(await store.ready(), rows);
  }
  await store.transaction("trail", async (db) => {
    const unwritten: NewRow[] = [];
    for (const { row, change, unless } of batch) {
      if (unless) {
        await appendRows(db, unwritten.splice(0));
        if (await unless(db)) continue;
      }
      await change?.(db);
      unwritten.push(row);
    }
    await appendRows(db, unwritten);
  });
}
