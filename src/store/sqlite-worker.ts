// SQLite waits for the disk and for locks. In a thread of its own, that delays no call that does not need it.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import type Database from "libsql";
import { openToRead, openToWrite } from "./sqlite-file.js";

export interface SqliteSettings {
  readonly file: string;
  readonly readOnly: boolean;
  readonly lockWaitMs: number;
}

/** An error loses its code between threads, so a failure comes as a value. */
type Result = { readonly rows: unknown[] } | { readonly code: string | undefined; readonly message: string };

const { file, readOnly, lockWaitMs }: SqliteSettings = workerData;
const MAX_STATEMENTS = 256;
const statements = new Map<string, Database.Statement<unknown[]>>();
let connection: Database.Database | undefined;

function statementFor(text: string): Database.Statement<unknown[]> {
  connection ??= (readOnly ? openToRead : openToWrite)(file, lockWaitMs);
  if (statements.size === MAX_STATEMENTS) statements.clear();
  // A deferred transaction fails, and does not wait, when another process writes after it has read.
  const statement = statements.get(text) ?? connection.prepare(text === "begin" ? "begin immediate" : text);
  statements.set(text, statement);
  return statement;
}

const calls = {
  run(text: string, values: unknown[]): Result {
    try {
      return { rows: statementFor(text).all(values) };
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return { code, message };
    }
  },
  /** After a failure. SQLite has already rolled back after some, such as a full disk. */
  reset(): void {
    // A failed statement keeps its state, and with it perhaps a lock.
    statements.clear();
    if (connection?.inTransaction) connection.exec("rollback");
  },
};

export type SqliteCalls = typeof calls;

const port = parentPort as MessagePort;
createBirpc(calls, { post: (message) => port.postMessage(message), on: (listener) => port.on("message", listener) });
