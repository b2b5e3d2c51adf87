// SQLite waits for the disk and for locks. In a thread of its own, that delays no call that does not need it.

import { parentPort, workerData } from "node:worker_threads";
import { connectThread } from "../base/threads.js";
import { SqliteConnection } from "./sqlite-connection.js";
import { openToRead, openToWrite } from "./sqlite-file.js";
import { Presence } from "./sqlite-presence.js";

export interface SqliteSettings {
  readonly file: string;
  readonly readOnly: boolean;
  readonly lockWaitMs: number;
}

const { file, readOnly, lockWaitMs }: SqliteSettings = workerData;

interface Opened {
  readonly connection: SqliteConnection;
  /** Only for a connection that writes. */
  readonly presence: Presence | undefined;
}

let opened: Opened | undefined;

function open(): Opened {
  const database = (readOnly ? openToRead : openToWrite)(file, lockWaitMs);
  return {
    connection: new SqliteConnection(database, readOnly),
    presence: readOnly ? undefined : new Presence(file, database),
  };
}

const calls = {
  run(text: string, values: unknown[]): unknown[] {
    opened ??= open();
    const { connection, presence } = opened;
    const run = (): unknown[] => connection.run(text, values);
    return presence ? presence.during(run) : run();
  },
  /** After a failure. */
  reset: (): void => opened?.connection.rollBack(),
};

export type SqliteCalls = typeof calls;

connectThread(parentPort, calls);
