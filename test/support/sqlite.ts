// Another connection to a SQLite store.
import Database from "libsql";

export function querySqlite(file, text) {
  const database = new Database(file);
  database.exec("pragma busy_timeout = 10000");
  const rows = database.prepare(text).all();
  database.close();
  return rows;
}

/** Holds the write lock until the result is called. */
export function holdSqlite(file) {
  const database = new Database(file);
  database.exec("pragma busy_timeout = 10000; begin immediate");
  return () => {
    database.exec("rollback");
    database.close();
  };
}
