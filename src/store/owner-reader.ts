import DataLoader from "dataloader";
import type { Database, OwnerRow } from "./tables.js";

/** The most keys in one query. */
export const LOOKUP_BATCH = 500;

export type OwnerReader = (key: string) => Promise<OwnerRow | undefined>;

/**
 * A query costs far more than a key, so the lookups of one turn of the event loop share one. Nothing is cached: each
 * sees every claim made before it, on any replica.
 */
export function ownerReader(ready: () => Promise<Database>): OwnerReader {
  const read = async (keys: readonly string[]): Promise<(OwnerRow | undefined)[]> => {
    const db = await ready();
    const rows = await db.selectFrom("owners").selectAll().where("key", "in", keys).execute();
    const byKey = new Map(rows.map((row) => [row.key, row]));
    return keys.map((key) => byKey.get(key));
  };
  const loader = new DataLoader(read, { cache: false, maxBatchSize: LOOKUP_BATCH, batchScheduleFn: setImmediate });
  return (key) => loader.load(key);
}
