// SQLite waits for the disk and for locks. In a thread of its own, that delays no call that does not need it.

import { parentPort, workerData } from "node:worker_threads";
import type Database from "libsql";
import { connectThread } from "../base/threads.js";
import { openToRead, openToWrite } from "./sqlite-file.js";

export interface SqliteSettings {
  readonly file: string;
  readonly readOnly: boolean;
  readonly lockWaitMs: number;
}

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
  run: (text: string, values: unknown[]): unknown[] => statementFor(text).all(values),
  /** After a failure. SQLite has already rolled back after some, such as a full disk. */
  reset(): void {
    // A failed statement keeps its state, and with it perhaps a lock.
    statements.clear();
    if (connection?.inTransaction) connection.exec("rollback");
  },
};

export type SqliteCalls = typeof calls;

connectThread(parentPort, calls);
