// SQLite waits for the disk and for locks. In a thread of its own, that delays no call that does not need it.
import { closeSync, openSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import Database from "libsql";

export interface Query {
  readonly text: string;
  readonly values: readonly unknown[];
}

export type Result = { readonly rows: unknown[] } | { readonly error: string };

const { file, timeoutMs } = workerData as { file: string; timeoutMs: number };
const MAX_STATEMENTS = 256;
const statements = new Map<string, Database.Statement<unknown[]>>();
let connection: Database.Database | undefined;

function connect(): Database.Database {
  // SQLite would make the file readable by everyone.
  closeSync(openSync(file, "a", 0o600));
  const database = new Database(file);
  database.exec(`pragma busy_timeout = ${timeoutMs}; pragma journal_mode = wal; pragma synchronous = full`);
  return database;
}

function run({ text, values }: Query): unknown[] {
  connection ??= connect();
  if (statements.size === MAX_STATEMENTS) statements.clear();
  // A deferred transaction fails, and does not wait, when another process writes after it has read.
  const statement = statements.get(text) ?? connection.prepare(text === "begin" ? "begin immediate" : text);
  statements.set(text, statement);
  return statement.all([...values]);
}

parentPort?.on("message", (query: Query) => {
  try {
    parentPort?.postMessage({ rows: run(query) });
  } catch (error) {
    // A failed statement keeps its state, and with it perhaps a lock.
    statements.clear();
    parentPort?.postMessage({ error: (error as Error).message });
  }
});
