import type { PostgresPoolClient } from "kysely";

export type RunQuery = (text: string, values: unknown[]) => Promise<unknown>;

/**
 * A connection, lent to Kysely for one query or one transaction. After a failure it sends nothing more, and repeats
 * that failure, so that a rollback cannot hide the cause. `giveBack` must then end any open transaction.
 */
export function loan(run: RunQuery, giveBack: (hasFailed: boolean) => void): PostgresPoolClient {
  let failure: unknown;
  const query: RunQuery = async (text, values) => {
    if (failure) throw failure;
    return run(text, values).catch((error) => {
      failure = error;
      throw error;
    });
  };
  // Kysely's type also has cursors, which we do not use.
  return { query, release: () => giveBack(failure !== undefined) } as PostgresPoolClient;
}
