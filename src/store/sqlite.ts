import { Worker } from "node:worker_threads";
import { PostgresDriver, type PostgresPool, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import { codeOf, messageOf } from "../base/errors.js";
import { connectThread } from "../base/threads.js";
import { withDeadline } from "./deadline.js";
import { type ConnectionTerms, type Engine, GRACE_MS, QueryError, STORE_TIMEOUT_MS, StoreError } from "./engine.js";
import { loan } from "./loan.js";
import type { SqliteCalls, SqliteSettings } from "./sqlite-worker.js";
import { Turns } from "./turns.js";

/** The result codes that blame the query. A missing table, which is for the operator to mend, shares the first. */
const QUERY_FAULTS = /^SQLITE_(ERROR|CONSTRAINT|TOOBIG|MISMATCH|RANGE)/;
const SILENT = "SQLite did not answer in time; check its disk";

interface Pool extends PostgresPool {
  readonly urgent: PostgresPool;
}

/** One connection, which callers take in turn. */
function workerPool(file: string, { limitMs, readOnly }: ConnectionTerms): Pool {
  const workerData: SqliteSettings = { file, readOnly, lockWaitMs: STORE_TIMEOUT_MS };
  const worker = new Worker(new URL("./sqlite-worker.js", import.meta.url), { workerData });
  const thread = connectThread<SqliteCalls>(worker, {});
  worker.on("error", (error) => thread.$close(new StoreError(error.message)));
  const turns = new Turns();
  let started: Promise<void> | undefined;

  async function run(text: string, values: unknown[]): Promise<object> {
    // Loading the thread's code is not the query's time.
    started ??= thread.reset();
    await started;
    return { rows: await withDeadline(thread.run(text, values), limitMs + GRACE_MS, SILENT).catch(fail) };
  }

  function fail(error: unknown): never {
    const code = codeOf(error) ?? "";
    const message = messageOf(error);
    // The thread is silent or dead, so the queries in the queue would wait in vain.
    if (error instanceof StoreError || thread.$closed) turns.suspend(message);
    if (code.startsWith("SQLITE_BUSY")) turns.refuseWaiting(STORE_TIMEOUT_MS, message);
    const isOurs = QUERY_FAULTS.test(code) && !message.startsWith("no such table");
    throw isOurs ? new QueryError(message) : new StoreError(message);
  }

  /** A thread that is stuck answers the reset only when it is free again, so nothing piles up in its inbox. */
  function giveBack(hasFailed: boolean): void {
    const passOn = (): void => turns.passOn();
    if (hasFailed) thread.reset().then(passOn, passOn);
    else passOn();
  }

  return {
    connect: () => turns.take().then(() => loan(run, giveBack)),
    end: async () => void (await worker.terminate()),
    urgent: { connect: () => turns.take(true).then(() => loan(run, giveBack)), end: async () => {} },
  };
}

export function sqlite(file: string): Engine {
  let first: Pool | undefined;
  function poolFor(access: ConnectionTerms): PostgresPool {
    if (first && access.isUrgent) return first.urgent;
    const pool = workerPool(file, access);
    first ??= pool;
    return pool;
  }
  return {
    // Kysely's own SQLite driver is synchronous. Its PostgreSQL driver asks only for a pool of connections.
    dialect: (access) => ({
      createDriver: () => new PostgresDriver({ pool: poolFor(access) }),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    }),
    // Every transaction holds the write lock from its start.
    lock: async () => {},
    lockShared: async () => {},
    isOneOf: (text, values) => sql`${text} in (select value from json_each(${JSON.stringify(values)}))`,
    findTable: (name) => sql`select 1 from sqlite_master where type = 'table' and name = ${name}`,
    serial: "integer primary key",
    appendOnly: (table) =>
      ["update", "delete"].map(
        (change) =>
          `create trigger ${table}_has_no_${change} before ${change} on ${table}
            begin select raise(abort, '${table} is append-only'); end`,
      ),
    deletableIf: (table, condition) => [
      `drop trigger ${table}_has_no_delete`,
      `create trigger ${table}_has_no_delete before delete on ${table} when not (${condition})
        begin select raise(abort, '${table} is append-only'); end`,
    ],
    onInsert: (table, name, condition, statement) => [
      `create trigger ${name} after insert on ${table} when ${condition} begin ${statement}; end`,
    ],
    skipLocked: sql``,
    // One transaction writes at a time, so ids appear in their order.
    openWriters: async () => [],
  };
}
