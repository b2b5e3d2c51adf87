import DataLoader from "dataloader";

/** The most keys in one query. */
export const LOOKUP_BATCH = 500;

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
