// A write counts only once a second connection could read it, whatever went wrong before it.
import { copyFileSync, renameSync, rmSync, truncateSync } from "node:fs";
import { sql } from "kysely";
import Database from "libsql";
import { afterAll, describe, expect, test } from "vitest";
import { append } from "../../dist/audit/trail.js";
import { StoreError } from "../../dist/store/engine.js";
import { Owners } from "../../dist/store/owners.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath, until } from "../harness/processes.js";
import { hold, query, startFlakyLink, startPostgres } from "../support/postgres.js";
import { holdSqlite, querySqlite } from "../support/sqlite.js";

const ENTRY = { event: "call", target: "s", operation: "t" };
const postgres = await startPostgres();
const opened = [];
afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

async function open(config) {
  const store = await openStore(config, expect.unreachable);
  opened.push(store);
  return store;
}

async function onSqlite() {
  const file = scratchPath("waybill.db");
  const store = await open({ kind: "sqlite", file });
  return { store, file, select: async (text) => querySqlite(file, text), lock: async () => holdSqlite(file) };
}

async function onPostgres() {
  const url = await postgres.database();
  const link = await startFlakyLink(url);
  const store = await open({ kind: "postgres", url: link.url });
  return { store, link, select: (text) => query(url, text), lock: () => hold(url, "lock table audit, owners") };
}

const alone = async (store, entry = ENTRY) => append(await store.ready(), entry);
const inTransaction = (store, entry = ENTRY) => store.transaction("a", (db) => append(db, entry));
const claim = (store, id) => new Owners(store, "a", "me", 1e9).claim([{ kind: "context", id }]);
const raw = async (store, text) => sql.raw(text).execute(await store.ready());
const fails = (work) => expect(work).rejects.toThrow();

const whileLocked =
  (write) =>
  async ({ store, lock }) => {
    const unlock = await lock();
    await fails(write(store));
    await unlock();
  };

const ERRORS = {
  "a write that met a lock": whileLocked(alone),
  "a transaction that met a lock": whileLocked(inTransaction),
  "a claim that met a lock": whileLocked((store) => claim(store, "refused")),
  "a broken constraint": ({ store }) => fails(alone(store, { ...ENTRY, event: null })),
  "a trigger's refusal": ({ store }) => alone(store).then(() => fails(raw(store, "delete from audit"))),
  "a query that cannot be parsed": ({ store }) => fails(raw(store, "selec 1")),
  "a read that fails as it runs": ({ store }) =>
    fails(raw(store, "select abs(-9223372036854775806 - version - version) from migrations where version = 1")),
  "a transaction that is given up": ({ store }) =>
    fails(store.transaction("a", (db) => append(db, ENTRY).then(() => Promise.reject(new Error("no"))))),
};

const whileFull =
  (write) =>
  async ({ store }) => {
    await raw(store, "pragma max_page_count = 1");
    await fails(write(store, { ...ENTRY, details: `"${"x".repeat(1e6)}"` }));
    await raw(store, "pragma max_page_count = 100000");
  };

const withLostCommit =
  (write) =>
  ({ store, link }) => {
    link.loseCommitOf('insert into "audit"');
    return fails(write(store));
  };

describe.each([
  [
    "SQLite",
    onSqlite,
    { "a write to a full disk": whileFull(alone), "a transaction on a full disk": whileFull(inTransaction) },
  ],
  [
    "PostgreSQL",
    onPostgres,
    {
      "a write whose connection is cut": withLostCommit(alone),
      "a transaction whose connection is cut": withLostCommit(inTransaction),
      "a query that takes too long": ({ store }) => fails(raw(store, "select pg_sleep(10)")),
      "a session that is ended": ({ store }) => fails(raw(store, "select pg_terminate_backend(pg_backend_pid())")),
    },
  ],
])("%s", (_, fresh, ownErrors) => {
  test.concurrent.each(Object.entries({ ...ERRORS, ...ownErrors }))(
    "after %s, another connection reads each write that is acknowledged",
    async (_, provoke) => {
      const site = await fresh();
      const { store, select } = site;
      await provoke(site);
      await alone(store, { ...ENTRY, operation: "alone" });
      expect(await select("select 1 from audit where operation = 'alone'")).toHaveLength(1);
      await claim(store, "mine");
      expect(await select("select 1 from owners")).toHaveLength(1);
      await inTransaction(store, { ...ENTRY, operation: "together" });
      expect(await select("select 1 from audit where operation = 'together'")).toHaveLength(1);
    },
  );
});

describe("SQLite's files", () => {
  const ALL = ["", "-wal", "-shm"];
  const remove = (file, suffixes) => suffixes.forEach((suffix) => void rmSync(file + suffix));

  function backUp(file) {
    const backup = scratchPath("backup.db");
    new Database(file).exec(`vacuum into '${backup}'`);
    return backup;
  }

  test.each([
    ["are deleted", (file) => remove(file, ALL)],
    ["lose the database", (file) => remove(file, [""])],
    ["lose the log", (file) => remove(file, ["-wal"])],
    ["lose the log's index", (file) => remove(file, ["-shm"])],
    ["are replaced by a backup", (file) => renameSync(backUp(file), file)],
    ["are emptied", (file) => truncateSync(file)],
    ["are cut short", (file) => truncateSync(file, 8192)],
  ])("%s: no write is acknowledged, and the error names the file", async (_, harm) => {
    const { store, file } = await onSqlite();
    new Database(file).exec("pragma wal_checkpoint(truncate)");
    await alone(store);
    harm(file);
    for (const write of [alone, inTransaction, (each) => claim(each, "mine")]) {
      const failure = await write(store).then(expect.unreachable, (error) => error);
      expect([failure instanceof StoreError, failure.message]).toEqual([true, expect.stringContaining(file)]);
    }
  });

  test("are deleted during a transaction: its commit fails", async () => {
    const { store, file } = await onSqlite();
    const writing = store.transaction("a", (db) => append(db, ENTRY).then(() => remove(file, ALL)));
    await expect(writing).rejects.toThrow("deleted or replaced");
  });

  test("lose the log: what it held is saved in the database", async () => {
    const { store, file } = await onSqlite();
    await alone(store);
    remove(file, ["-wal", "-shm"]);
    await fails(alone(store));
    const copy = scratchPath("copy.db");
    copyFileSync(file, copy);
    expect(querySqlite(copy, "select 1 from audit")).toHaveLength(1);
  });

  test("are moved away and back: the store works again", async () => {
    const { store, file, select } = await onSqlite();
    await alone(store);
    for (const suffix of ALL) renameSync(file + suffix, `${file}${suffix}.away`);
    await fails(alone(store));
    for (const suffix of ALL) renameSync(`${file}${suffix}.away`, file + suffix);
    await alone(store);
    expect(await select("select 1 from audit")).toHaveLength(2);
  });

  test("are compacted by another program: that is no harm", async () => {
    const { store, file, select } = await onSqlite();
    const other = new Database(file);
    other.exec("create table filler as select zeroblob(1000000); pragma wal_checkpoint(truncate)");
    await alone(store);
    other.exec("drop table filler; vacuum; pragma wal_checkpoint(truncate)");
    await alone(store);
    expect(await select("select 1 from audit")).toHaveLength(2);
  });
});

describe("reading holds up no write", () => {
  test("on SQLite, and sees each one", async () => {
    const { store } = await onSqlite();
    const reader = await store.reading();
    const count = async () => (await reader.selectFrom("audit").select("id").execute()).length;
    // It is under way for as long as its transaction is open, and keeps its connection.
    await reader.connection().execute(async (connection) => {
      await sql`savepoint long`.execute(connection);
      await connection.selectFrom("audit").select("id").execute();
      await Promise.all([alone(store), inTransaction(store)]);
      await sql`release long`.execute(connection);
    });
    expect(await count()).toBe(2);
    await fails(append(reader, ENTRY));
  });

  test("on PostgreSQL, however many reads wait", async () => {
    const { store, select } = await onPostgres();
    const reader = await store.reading();
    const reads = Array.from({ length: 30 }, () => sql`select pg_sleep(60)`.execute(reader).catch((error) => error));
    const sleeping = "from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    await until("the reads", async () => (await select(`select 1 ${sleeping}`)).length > 0);
    await Promise.all([alone(store), inTransaction(store)]);
    await fails(append(reader, ENTRY));
    await select(`select pg_cancel_backend(pid) ${sleeping}`);
    await Promise.all(reads);
  });
});
