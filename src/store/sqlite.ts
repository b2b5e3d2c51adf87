import { once } from "node:events";
import { Worker } from "node:worker_threads";
import {
  PostgresDriver,
  type PostgresPool,
  type PostgresPoolClient,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { type Engine, STORE_TIMEOUT_MS, StoreError } from "./engine.js";
import type { Result } from "./sqlite-worker.js";

/** One connection, which callers take in turn. */
function workerPool(file: string): PostgresPool {
  const workerData = { file, timeoutMs: STORE_TIMEOUT_MS };
  const worker = new Worker(new URL("./sqlite-worker.js", import.meta.url), { workerData });
  let failure: Error | undefined;
  worker.on("error", (error) => {
    failure = error;
  });
  const query = async (text: string, values: readonly unknown[]): Promise<object> => {
    if (failure) throw new StoreError(failure.message);
    worker.postMessage({ text, values });
    const [result] = (await once(worker, "message")) as [Result];
    if ("error" in result) throw new StoreError(result.error);
    return result;
  };

  let free = Promise.resolve();
  async function connect(): Promise<PostgresPoolClient> {
    const [turn, deadline] = [free, Date.now() + STORE_TIMEOUT_MS];
    let release = (): void => {};
    free = new Promise((resolve) => {
      release = resolve;
    });
    await turn;
    if (Date.now() <= deadline) return { query, release } as PostgresPoolClient;
    release();
    throw new StoreError("the database is busy");
  }
  return { connect, end: async () => void (await worker.terminate()) };
}

export function sqlite(file: string): Engine {
  return {
    // Kysely's own SQLite driver is synchronous. Its PostgreSQL driver asks only for a pool of connections.
    dialect: {
      createDriver: () => new PostgresDriver({ pool: workerPool(file) }),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    },
    // Every transaction holds the write lock from its start.
    lock: async () => {},
    serial: "integer primary key",
    appendOnly: (table) =>
      ["update", "delete"].map(
        (change) =>
          `create trigger ${table}_has_no_${change} before ${change} on ${table}
            begin select raise(abort, '${table} is append-only'); end`,
      ),
  };
}
