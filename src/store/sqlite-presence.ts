// SQLite goes on writing to files that have been deleted or replaced, where nobody will ever read it.
import { type BigIntStats, realpathSync, statSync } from "node:fs";
import type Database from "libsql";
import { codeOf } from "../base/errors.js";

const statOf = (path: string): BigIntStats | undefined => statSync(path, { bigint: true, throwIfNoEntry: false });

const isSameFile = (one: BigIntStats | undefined, other: BigIntStats | undefined): boolean =>
  one?.ino === other?.ino && one?.dev === other?.dev;

/** Tells whether the files at the store's path are still those that a connection has open. */
export class Presence {
  /** The database, its log and the log's index. */
  private readonly opened: ReadonlyMap<string, BigIntStats | undefined>;
  /** The database's file, as this connection left it. */
  private left: BigIntStats | undefined;
  private isDamaged = false;

  constructor(
    private readonly file: string,
    private readonly database: Database.Database,
  ) {
    const target = realpathSync(file);
    this.opened = new Map([file, `${target}-wal`, `${target}-shm`].map((path) => [path, statOf(path)]));
    this.left = this.opened.get(file);
  }

  /** Throws unless another connection could find what `work` has written. */
  during<Result>(work: () => Result): Result {
    if (!this.database.inTransaction) this.checkBefore();
    const result = work();
    if (!this.database.inTransaction) this.left = this.checkInPlace();
    return result;
  }

  private checkBefore(): void {
    const found = statOf(this.file);
    const wasWritten = isSameFile(found, this.left) && found?.mtimeNs !== this.left?.mtimeNs;
    if (found && wasWritten) this.isDamaged ||= !this.isWhole(found);
    if (this.isDamaged) {
      throw new Error(`${this.file} was cut short or overwritten while in use; stop Waybill, and restore a backup`);
    }
    try {
      this.checkInPlace();
    } catch (error) {
      // Saves what was acknowledged from a deleted log, and empties a log that would damage another database.
      if (!wasWritten) this.database.exec("pragma wal_checkpoint(truncate)");
      throw error;
    }
  }

  /** Gives the state of the database's file. */
  private checkInPlace(): BigIntStats | undefined {
    const [main] = [...this.opened].map(([path, opened]) => {
      const found = statOf(path);
      if (isSameFile(found, opened)) return found;
      throw new Error(`${path} was deleted or replaced while in use; move it back, or restart Waybill`);
    });
    return main;
  }

  /** Another program has written to the file. That may have been SQLite, moving the log into it or compacting it. */
  private isWhole({ size }: BigIntStats): boolean {
    // From here on this connection reads what any other would, and not what it remembers.
    this.database.exec("pragma shrink_memory");
    if (size >= (this.left?.size ?? 0n)) return true;
    try {
      return size > 0n && this.database.prepare("pragma quick_check(1)").pluck().all()[0] === "ok";
    } catch (error) {
      if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? "")) return false;
      throw error;
    }
  }
}
