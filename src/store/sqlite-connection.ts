// Runs statements so that one which returns has taken effect.
//
// libsql does not reset a prepared statement that fails. One that met a lock stays active, and until it is collected
// SQLite postpones the commit of every later write that has no transaction of its own, and reports no error. So each
// write has an explicit commit, which fails if it cannot be made, and a failed statement is reset at once.
import type Database from "libsql";

const MAX_STATEMENTS = 256;
const SELECT = /^\s*select\b/i;

/** These go through `exec`, which leaves no statement behind. */
const CONTROLS: ReadonlyMap<string, string> = new Map([
  // A deferred transaction fails, and does not wait, when another process writes after it has read.
  ["begin", "begin immediate"],
  ["commit", "commit"],
  ["rollback", "rollback"],
]);

export class SqliteConnection {
  private readonly statements = new Map<string, Database.Statement<unknown[]>>();

  constructor(
    private readonly database: Database.Database,
    private readonly isReadOnly: boolean,
  ) {}

  /** After a failure, call `rollBack`. */
  run(text: string, values: unknown[] = []): unknown[] {
    const control = CONTROLS.get(text);
    if (control) {
      this.database.exec(control);
      return [];
    }
    if (this.isReadOnly || this.database.inTransaction || SELECT.test(text)) return this.rowsOf(text, values);
    this.run("begin");
    const rows = this.rowsOf(text, values);
    this.run("commit");
    return rows;
  }

  /** SQLite has already rolled back after some failures, such as a full disk. */
  rollBack(): void {
    if (this.database.inTransaction) this.run("rollback");
  }

  private rowsOf(text: string, values: unknown[]): unknown[] {
    if (this.statements.size === MAX_STATEMENTS) this.statements.clear();
    const statement = this.statements.get(text) ?? this.database.prepare(text);
    this.statements.set(text, statement);
    try {
      return statement.all(values);
    } catch (error) {
      // libsql's only way to reset a statement. It runs nothing until a row is asked for.
      statement.iterate(values);
      throw error;
    }
  }
}
