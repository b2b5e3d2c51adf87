// From dist/, because SQLite's worker thread needs a built file.
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Kysely, sql } from "kysely";
import { afterAll, describe, expect, test } from "vitest";
import { append, entries } from "../../dist/audit/trail.js";
import { Owners, sweepOwners } from "../../dist/store/owners.js";
import { engineOf, openStore } from "../../dist/store/store.js";
import { scratchFile, scratchPath } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";

const DAY = 86_400_000;
const postgres = await startPostgres();
const opened = [];

async function open(config) {
  const store = await openStore(config, expect.unreachable);
  opened.push(store);
  return store;
}

afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

const task = (id) => ({ kind: "task", id });
const context = (id) => ({ kind: "context", id });

async function all(rows) {
  const list = [];
  for await (const row of rows) list.push(row);
  return list;
}

describe.each([
  ["SQLite", async () => ({ kind: "sqlite", file: scratchPath("waybill.db") })],
  ["PostgreSQL", async () => ({ kind: "postgres", url: await postgres.database() })],
])("%s", (_, fresh) => {
  test("lookups made together each get their own answer, and see a claim made just before", async () => {
    const config = await fresh();
    const [here, there] = [await open(config), await open(config)];
    const ids = Array.from({ length: 1200 }, (_, n) => `t${n}`);
    const look = (owner) => Promise.all(ids.map((id) => new Owners(here, "a", owner, DAY).look([task(id)])));
    expect(new Set((await look("me")).flat())).toEqual(new Set(["unknown"]));
    for (const [rest, owner] of ["me", "you"].entries())
      await new Owners(there, "a", owner, DAY).claim(ids.filter((_, n) => n % 3 === rest).map(task));
    const expected = (standings) => ids.map((_, n) => [standings[n % 3]]);
    expect(await Promise.all([look("me"), look("you")])).toEqual([
      expected(["own", "foreign", "unknown"]),
      expected(["foreign", "own", "unknown"]),
    ]);
  });

  test("replicas that start together migrate once, share secrets, and agree on one owner", async () => {
    const config = await fresh();
    const stores = await Promise.all([1, 2, 3, 4].map(() => open(config)));
    const secrets = await Promise.all(stores.map((store) => store.secret("s")));
    expect(new Set(secrets.map((secret) => secret.toString("hex"))).size).toBe(1);
    for (let round = 0; round < 10; round++) {
      const claims = stores.map((store, n) => new Owners(store, "agent", `owner${n}`, DAY).claim([task(`t${round}`)]));
      expect((await Promise.all(claims)).flat().sort()).toEqual(["foreign", "foreign", "foreign", "new"]);
    }
  });

  test("a newer schema is refused", async () => {
    const config = await fresh();
    await (await (await open(config)).ready()).insertInto("migrations").values({ version: 99 }).execute();
    await expect(open(config)).rejects.toThrow(/schema is version 99.*newer release/);
  });

  test("a store with only the first migration is brought up to date, and keeps its records", async () => {
    const config = await fresh();
    const model = await open(await fresh());
    await new Owners(model, "a", "me", DAY).claim([task("t")]);
    const old = new Kysely({ dialect: (await engineOf(config)).dialect({ limitMs: 10_000, readOnly: false }) });
    for (const statement of [
      "create table migrations (version integer primary key)",
      "insert into migrations values (1)",
      "create table secrets (name text primary key, value text not null)",
      "create table owners (key text primary key, kind text not null, owner text not null, used_at double precision)",
    ]) {
      await sql.raw(statement).execute(old);
    }
    const records = await (await model.ready()).selectFrom("owners").selectAll().execute();
    await old.insertInto("owners").values(records).execute();
    await old.destroy();

    const store = await open(config);
    expect([
      await new Owners(store, "a", "me", DAY).look([task("t")]),
      await all(entries(await store.ready(), {})),
    ]).toEqual([["own"], []]);
  });

  test("ids are apart by agent and kind, and may hold anything", async () => {
    const store = await open(await fresh());
    const id = `'\0\ud800${"x".repeat(20_000)}`;
    expect(await new Owners(store, "a", "me", DAY).claim([task(id), context("c")])).toEqual(["new", "new"]);
    expect(await new Owners(store, "a", "me", DAY).claim([task("u"), task(id)])).toEqual(["new", "own"]);
    expect(await new Owners(store, "a", "you", DAY).look([task(id), context(id), task("c")])).toEqual([
      "foreign",
      "unknown",
      "unknown",
    ]);
    expect(await new Owners(store, "b", "me", DAY).look([task(id)])).toEqual(["unknown"]);
  });

  test("an idle task expires, one in use does not, and a context is never anyone else's", async () => {
    const store = await open(await fresh());
    const [db, mine] = [await store.ready(), new Owners(store, "a", "me", DAY)];
    const age = (ms) =>
      db
        .updateTable("owners")
        .set((row) => ({ used_at: row("used_at", "-", ms) }))
        .execute();
    await mine.claim([task("idle"), task("used"), context("c")]);
    await age(0.6 * DAY);
    await mine.look([task("used")]);
    await age(0.6 * DAY);
    expect(await mine.look([task("idle"), task("used")])).toEqual(["unknown", "own"]);
    await sweepOwners(store, DAY);
    expect(await db.selectFrom("owners").select("kind").orderBy("kind").execute()).toEqual([
      { kind: "context" },
      { kind: "task" },
    ]);
    expect(await new Owners(store, "a", "you", DAY).claim([context("c")])).toEqual(["foreign"]);
  });

  test("the audit trail reads back in order past one page, and cannot be changed", async () => {
    const store = await open(await fresh());
    await store.transaction("test", async (db) => {
      for (let n = 0; n < 1001; n++)
        await append(db, { event: "call", target: "s", operation: "t", incidentId: "i\0", details: `{"n":${n}}` });
    });
    const db = await store.ready();
    await expect(db.updateTable("audit").set({ caller: "x" }).execute()).rejects.toThrow(/append-only/);
    await expect(db.deleteFrom("audit").execute()).rejects.toThrow(/append-only/);
    expect((await all(entries(db, { incidentId: "i\0" }))).map(({ details }) => JSON.parse(details).n)).toEqual([
      ...Array(1001).keys(),
    ]);
  });

  test("a transaction that fails leaves nothing, and those with one lock take turns", async () => {
    const store = await open(await fresh());
    const entry = { event: "call", target: "s", operation: "t" };
    await expect(
      store.transaction("a", (db) => append(db, entry).then(() => Promise.reject(new Error("no")))),
    ).rejects.toThrow("no");
    const count = async (db) => {
      const { length } = await all(entries(db, {}));
      await setTimeout(20);
      await append(db, entry);
      return length;
    };
    expect((await Promise.all([1, 2, 3].map(() => store.transaction("a", count)))).sort()).toEqual([0, 1, 2]);
  });
});

test("a SQLite file is private, and one that cannot be used is named", async () => {
  const file = scratchPath("waybill.db");
  await open({ kind: "sqlite", file });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  for (const bad of [
    `${scratchPath("missing")}/waybill.db`,
    scratchFile("text.db", "not a database, but long enough to be read as one"),
  ]) {
    await expect(open({ kind: "sqlite", file: bad })).rejects.toThrow(/^store: cannot use .*writable folder$/);
  }
});
