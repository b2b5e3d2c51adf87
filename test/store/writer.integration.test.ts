import { setTimeout } from "node:timers/promises";
import { sql } from "kysely";
import { Registry } from "prom-client";
import { afterAll, describe, expect, test } from "vitest";
import { TrailWriter } from "../../dist/audit/writer.js";
import { StoreError } from "../../dist/store/engine.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { hold, startFlakyLink, startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();
const opened = [];
afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

const entry = (operation, more = {}) => ({ event: "outcome", target: "s", operation, ...more });
const secret = (name) => (db) =>
  db
    .insertInto("secrets")
    .values({ name, value: "" })
    .onConflict((conflict) => conflict.doNothing())
    .execute();

async function start(config) {
  const store = await openStore(config, expect.unreachable);
  opened.push(store);
  const db = await store.ready();
  const registry = new Registry();
  const errors = [];
  const column = async (table, name, order) =>
    (await db.selectFrom(table).select(name).orderBy(order).execute()).map((row) => row[name]);
  return {
    db,
    errors,
    writer: new TrailWriter(store, registry, (error) => errors.push(error)),
    written: (name = "operation") => column("audit", name, "id"),
    changed: () => column("secrets", "name", "name"),
    metrics: () => registry.metrics(),
    breakTrail: () => sql`alter table audit rename to away`.execute(db),
    mendTrail: () => sql`alter table away rename to audit`.execute(db),
  };
}

describe.each([
  ["SQLite", async () => ({ kind: "sqlite", file: scratchPath("waybill.db") })],
  ["PostgreSQL", async () => ({ kind: "postgres", url: await postgres.database() })],
])("%s", (_, fresh) => {
  test("a burst is written whole and in order", async () => {
    const { writer, written, errors } = await start(await fresh());
    const names = Array.from({ length: 2000 }, (_, n) => `call${n}`);
    await Promise.all(names.map((name, n) => (n % 2 ? writer.before(entry(name)) : writer.after(entry(name)))));
    await writer.drain(20_000);
    expect([await written(), errors]).toEqual([names, []]);
  });

  test("rows with one key are written once, whichever replica sends them", async () => {
    const config = await fresh();
    const replicas = [await start(config), await start(config)];
    const key = `\0${"k".repeat(10_000)}`;
    await Promise.all([...replicas, ...replicas].map(({ writer }) => writer.after(entry("once"), { key })));
    expect(await replicas[0].written()).toEqual(["once"]);
  });

  test("`unless` sees the rows before it, and skips the row and its change", async () => {
    const { writer, written, changed } = await start(await fresh());
    const exists = (name) => async (db) =>
      (await db.selectFrom("audit").select("id").where("operation", "=", name).execute()).length > 0;
    await Promise.all([
      writer.after(entry("first")),
      writer.after(entry("skipped"), { unless: exists("first"), change: secret("skipped") }),
      writer.after(entry("kept"), { unless: exists("skipped"), change: secret("kept") }),
    ]);
    expect([await written(), await changed()]).toEqual([["first", "kept"], ["kept"]]);
  });

  test("a bad row or change costs only itself", async () => {
    const { writer, written, changed, errors, metrics } = await start(await fresh());
    const bad = entry("bad", { event: null });
    const results = await Promise.allSettled([
      writer.after(entry("a"), { change: secret("a") }),
      writer.after(bad),
      writer.before(bad),
      writer.after(entry("b"), { change: () => Promise.reject(new TypeError("a bug")) }),
      writer.before(entry("c")),
    ]);
    expect(results.flatMap(({ status }, n) => (status === "rejected" ? n : []))).toEqual([2]);
    expect([await written(), await changed()]).toEqual([["a", "b", "c"], ["a"]]);
    expect(errors.map((error) => error instanceof StoreError)).toEqual([false, false]);
    expect(await metrics()).toContain('waybill_audit_dropped_rows_total{cause="fault"} 1\n');
  });

  test("an outage refuses new calls, and delays the rows of the others without changing their time", async () => {
    const { writer, written, changed, breakTrail, mendTrail } = await start(await fresh());
    await breakTrail();
    await writer.after(entry("a"), { change: secret("a") });
    await expect(writer.before(entry("refused"))).rejects.toBeInstanceOf(StoreError);
    await writer.after(entry("b"));
    const happenedBy = Date.now();
    await setTimeout(20);
    expect(await changed()).toEqual([]);
    await mendTrail();
    await writer.before(entry("c"));
    expect([await written(), await changed()]).toEqual([["a", "b", "c"], ["a"]]);
    expect((await written("time")).map((time) => time <= happenedBy)).toEqual([true, true, false]);
  });

  test.each([
    ["rows", 10_000, 0],
    ["bytes", 32, 1024 * 1024],
  ])("a backlog that is full of %s admits no call, and keeps the rows of admitted ones", async (_, count, bytes) => {
    const { writer, written, errors, metrics, breakTrail, mendTrail } = await start(await fresh());
    await breakTrail();
    for (let n = 1; n < count; n++) await writer.after(entry("filler"), { bytes });
    writer.checkRoom();
    await writer.after(entry("filler"), { bytes });
    expect(() => writer.checkRoom()).toThrow(StoreError);
    await expect(writer.before(entry("new"))).rejects.toThrow("backlog is full");
    for (const event of ["refused", "replayed", "outcome"]) await writer.after(entry(event, { event }));
    expect(await metrics()).toContain(`waybill_audit_backlog_rows ${count + 1}\n`);
    expect(await metrics()).toContain('waybill_audit_dropped_rows_total{cause="backlog_full"} 2\n');
    await writer.drain(10);
    expect(errors.map(({ message }) => message)).toContain(
      `${count + 1} audit rows could not be written before shutdown`,
    );

    await mendTrail();
    await writer.drain(30_000);
    expect(await written()).toEqual([...Array(count).fill("filler"), "outcome"]);
    expect(await metrics()).toContain("waybill_audit_backlog_bytes 0\n");
    writer.checkRoom();
  });
});

test.each([
  ["a row", {}],
  ["a row with a change", { change: secret("a") }],
])("%s whose commit goes unanswered is not doubled", async (_, options) => {
  const link = await startFlakyLink(await postgres.database());
  const { writer, written, errors } = await start({ kind: "postgres", url: link.url });
  link.loseCommitOf('insert into "audit"');
  await writer.after(entry("a"), options);
  await writer.drain(20_000);
  expect([link.cuts, errors.length, await written()]).toEqual([1, 1, ["a"]]);
});

test("a store that hangs holds up neither a result nor a refusal", async () => {
  const url = await postgres.database();
  const { writer, written } = await start({ kind: "postgres", url });
  const unlock = await hold(url, "lock table audit");
  await Promise.all([writer.after(entry("a")), expect(writer.before(entry("b"))).rejects.toBeInstanceOf(StoreError)]);
  await unlock();
  await writer.drain(20_000);
  expect(await written()).toEqual(["a"]);
});
