// Opens a SQLite file. Its newest writes are in a log beside it (-wal), which has an index (-shm).
import { accessSync, closeSync, constants, existsSync, openSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import Database from "libsql";

export function openToWrite(file: string, lockWaitMs: number): Database.Database {
  // SQLite would make the file readable by everyone.
  if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
  // SQLite would open it for reading alone, and fail only at the first write.
  accessSync(file, constants.W_OK);
  const database = new Database(file);
  database.exec(`pragma busy_timeout = ${lockWaitMs}; pragma journal_mode = wal; pragma synchronous = full`);
  // A new database gets its log and its index at the first read.
  database.exec("pragma schema_version");
  return database;
}

/** Even a read-only connection creates the log and its index if they are missing, so each case has its own way. */
export function openToRead(file: string, lockWaitMs: number): Database.Database {
  const path = realpathSync(file);
  // SQLite's own error does not say why it cannot open a file.
  accessSync(path, constants.R_OK);
  const open = (options: string, pragma: string): Database.Database => {
    const database = new Database(`${pathToFileURL(path).href}?mode=ro&${options}`);
    database.exec(`pragma ${pragma}`);
    return database;
  };
  // No gate has the file open, and everything is in it.
  if (!existsSync(`${path}-wal`)) return open("immutable=1", "query_only = true");
  // A copy with its log. In exclusive mode the index is built in memory, and this VFS takes no real lock.
  if (!existsSync(`${path}-shm`)) return open("vfs=unix-none", "locking_mode = exclusive");
  return open("readonly_shm=1", `busy_timeout = ${lockWaitMs}`);
}
