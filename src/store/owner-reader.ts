import DataLoader from "dataloader";
import type { Database, OwnerRow } from "./tables.js";

/** The most keys in one query. */
export const LOOKUP_BATCH = 500;

export type OwnerReader = (key: string) => Promise<OwnerRow | undefined>;

/**
 * A query costs far more than a key, so the lookups of one turn of the event loop share one. Nothing is cached: each
 * sees every claim made before it, on any replica.
 */
export function batchedReader<Row extends { key: string }>(
  select: (keys: readonly string[]) => Promise<Row[]>,
): (key: string) => Promise<Row | undefined> {
  const read = async (keys: readonly string[]): Promise<(Row | undefined)[]> => {
    const byKey = new Map((await select(keys)).map((row) => [row.key, row]));
    return keys.map((key) => byKey.get(key));
  };
  const loader = new DataLoader(read, { cache: false, maxBatchSize: LOOKUP_BATCH, batchScheduleFn: setImmediate });
  return (key) => loader.load(key);
}

export function ownerReader(ready: () => Promise<Database>): OwnerReader {
  return batchedReader(async (keys) =>
    (await ready()).selectFrom("owners").selectAll().where("key", "in", keys).execute(),
  );
}
