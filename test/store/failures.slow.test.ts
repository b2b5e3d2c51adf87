// Stores that are locked, slow, full or pooled, and queries that are at fault.
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { Kysely, sql } from "kysely";
import Database from "libsql";
import { afterAll, describe, expect, test } from "vitest";
import { Ledger } from "../../dist/approvals/ledger.js";
import { append } from "../../dist/audit/trail.js";
import { QueryError, StoreError } from "../../dist/store/engine.js";
import { Owners } from "../../dist/store/owners.js";
import { sqlite } from "../../dist/store/sqlite.js";
import { openStore } from "../../dist/store/store.js";
import { Turns } from "../../dist/store/turns.js";
import { scratchFile, scratchPath, serve, until } from "../harness/processes.js";
import { loadPostgres } from "../release/stores/setup.js";
import { waybill } from "../support/cli.js";
import { hold, query, startPgBouncer, startPostgres } from "../support/postgres.js";

const DAY = 86_400_000;
const ENTRY = { event: "call", target: "s", operation: "t" };
const postgres = await startPostgres();
const opened = [];
afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

async function open(config, onDown = expect.unreachable) {
  const store = await openStore(config, onDown);
  opened.push(store);
  return store;
}

const onSqlite = (file = scratchPath("waybill.db")) => open({ kind: "sqlite", file });
const onPostgres = (url, onDown?) => open({ kind: "postgres", url }, onDown);
const tasks = (count) => Array.from({ length: count }, (_, n) => ({ kind: "task", id: `t${n}` }));
const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);

describe.concurrent("PostgreSQL", () => {
  test.each([
    ["directly", async (url) => ({ url, stop() {} })],
    ["through PgBouncer", startPgBouncer],
  ])("%s, queries that time out on a locked table end on the server too", async (_, reach) => {
    const url = await postgres.database();
    const route = await reach(url);
    const store = await onPostgres(route.url);
    const owners = new Owners(store, "a", "me", DAY);
    const unlock = await hold(url, "lock table owners, audit");
    const failures = await Promise.all(
      [owners.look(tasks(1)), owners.claim(tasks(1)), store.transaction("a", (db) => append(db, ENTRY))].map(failureOf),
    );
    for (const failure of failures) expect(failure).toBeInstanceOf(StoreError);
    const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await until("no query waits", async () => (await query(url, waiting)).length === 0, 5000);
    await unlock();
    expect(await owners.claim(tasks(1))).toEqual(["new"]);
    await route.stop();
  });

  test("replicas share one connection of PgBouncer's, and leave no setting or lock on it", async () => {
    const pooler = await startPgBouncer(await postgres.database(), "default_pool_size = 1");
    const stores = await Promise.all([1, 2, 3].map(() => onPostgres(pooler.url)));
    const claims = stores.map((store, n) => new Owners(store, "a", `owner${n}`, DAY).claim(tasks(1)));
    expect((await Promise.all(claims)).flat().sort()).toEqual(["foreign", "foreign", "new"]);
    await Promise.all(stores.map((store) => store.transaction("a", (db) => append(db, ENTRY))));
    const config = scratchFile("waybill.yaml", JSON.stringify({ store: pooler.url, gate: {} }));
    expect(JSON.parse((await waybill(["audit", "--json", "--config", config])).stdout)).toHaveLength(3);
    expect(await query(pooler.url, "select name from pg_settings where source = 'session'")).toEqual([]);
    expect(
      await query(pooler.url, "select 1 from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"),
    ).toEqual([]);
    await pooler.stop();
  });

  test("a migration may take longer than a query, and requests do not wait for it", async () => {
    const url = await loadPostgres(await postgres.database());
    const unlock = await hold(url, "lock table migrations");
    const store = await onPostgres(url, () => {});
    await unlock();
    await query(
      url,
      `create function slow() returns event_trigger language plpgsql as
        $$ begin if current_query() like '%unique index%' then perform pg_sleep(5); end if; end $$;
      create event trigger slow on ddl_command_end execute function slow()`,
    );
    await expect(store.ready()).rejects.toThrow("its schema is not up to date yet");
    await store.upgrade();
    await append(await store.ready(), ENTRY);
    expect(await query(url, "select 1 from pg_indexes where indexname = 'audit_by_idempotency_key'")).toHaveLength(1);
  });

  test("a server that accepts a connection and then says nothing is given up", async () => {
    // AuthenticationOk, then ReadyForQuery.
    const READY = Buffer.from("R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I");
    const server = createServer((socket) => socket.once("data", () => socket.write(READY))).unref();
    const url = `postgres://waybill@${new URL(await serve(server)).host}/waybill`;
    const closed = once(server, "connection").then(([socket]) => once(socket, "close"));
    const problems = [];
    await onPostgres(url, (error) => problems.push(error.message));
    expect(problems).toEqual(["PostgreSQL did not answer in time"]);
    await closed;
  });

  test("a database that has another program's tables gets advice", async () => {
    const url = await postgres.database();
    await query(url, "create table audit (id integer)");
    await expect(onPostgres(url)).rejects.toThrow(/^store: .*"audit" already exists.*a database of its own$/);
  });

  test.each([
    "postgres://waybill:hun/ter2@127.0.0.1:1/waybill",
    "postgres://waybill:hun#ter2@127.0.0.1:1/waybill",
    "postgres://waybill:hunter2@127.0.0.1:port/waybill",
    "postgres://waybill:hunter2@127.0.0.1:99999/waybill",
    "postgres://waybill:hunter2%ff@127.0.0.1:1/waybill",
    "postgres://waybill:hunter2@[::1/waybill",
  ])("%s gets advice, without its password", async (url) => {
    const config = scratchFile("waybill.yaml", "{ store: { env: STORE }, gate: { listen: '127.0.0.1:0' } }");
    const env = { STORE: url, WAYBILL_LISTEN: "127.0.0.1:0", WAYBILL_ADMIN: "127.0.0.1:0" };
    const command = url.includes("port") ? "serve" : "audit";
    const { code, stdout, stderr } = await waybill([command, "--config", config], { env });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^store: the URL is malformed; write postgres:.*\n$/)]);
    expect(stdout + stderr).not.toMatch(/hun|ter2/);
  });

  test("a password that is read as the database's name is not repeated", async () => {
    const url = (await postgres.database()).replace(/\w+$/, "hunter2@db/waybill");
    const problems = [];
    await onPostgres(url, (error) => problems.push(error.message));
    expect(problems).toEqual([expect.stringMatching(/^(?!.*hunter2).*percent-encode/)]);
  });
});

describe("SQLite", () => {
  test("a full disk is named, inside a transaction too, and the store works again once there is room", async () => {
    const store = await onSqlite();
    const db = await store.ready();
    const write = () => store.transaction("a", (each) => append(each, { ...ENTRY, details: `"${"x".repeat(1e6)}"` }));
    await sql`pragma max_page_count = 1`.execute(db);
    const failure = await failureOf(write());
    expect([failure instanceof StoreError, failure.message]).toEqual([true, "database or disk is full"]);
    await sql`pragma max_page_count = 100000`.execute(db);
    await write();
    expect(await db.selectFrom("audit").select("event").execute()).toHaveLength(1);
  });

  test("a call that hangs fails, so do those behind it, and its transaction is undone when it returns", async () => {
    const db = new Kysely({ dialect: sqlite(scratchPath("waybill.db")).dialect({ limitMs: 100, readOnly: false }) });
    opened.push({ close: () => db.destroy() });
    await until("the table", () => sql`create table if not exists t (n)`.execute(db).catch(() => false));
    const count = () => sql`select count(*) as n from t`.execute(db);
    const slow = sql`with recursive r(n) as (select 1 union all select n + 1 from r where n < 1e7) select max(n) from r`;
    const stuck = db.transaction().execute(async (each) => {
      await sql`insert into t values (1)`.execute(each);
      await slow.execute(each);
    });
    const failures = await Promise.all([stuck, count(), count()].map(failureOf));
    failures.push(await failureOf(count()));
    for (const failure of failures) expect(failure.message).toMatch(/did not answer in time/);
    expect((await until("the store", () => count().catch(() => false), 60_000)).rows).toEqual([{ n: 0 }]);
  });

  test("while another process holds the file, waiting writes fail together, not one after another", async () => {
    const file = scratchPath("waybill.db");
    const db = await (await onSqlite(file)).ready();
    const other = new Database(file);
    other.exec("begin immediate");
    const failures = await Promise.all(Array.from({ length: 200 }, () => failureOf(append(db, ENTRY))));
    expect(new Set(failures.map(({ message }) => message))).toEqual(new Set(["database is locked"]));
    other.exec("rollback");
    await append(db, ENTRY);
  });

  test("a burst that takes longer than one query may is served in full", async () => {
    const store = await onSqlite();
    const db = await store.ready();
    const pauses = Array.from({ length: 10 }, () => store.transaction("a", () => setTimeout(250)));
    await setTimeout(10);
    await Promise.all([...pauses, ...Array.from({ length: 2000 }, () => append(db, ENTRY))]);
    expect(await db.selectFrom("audit").select("id").execute()).toHaveLength(2000);
  });

  test("the line has a limit", async () => {
    const turns = new Turns();
    const line = Array.from({ length: 10_001 }, () => turns.take().then(() => turns.passOn()));
    await expect(turns.take()).rejects.toThrow("10000 queries already wait");
    await Promise.all(line);
    await turns.take();
  });
});

describe.each([
  ["SQLite", () => onSqlite()],
  ["PostgreSQL", async () => onPostgres(await postgres.database())],
])("on %s, no outage is reported for", (_, fresh) => {
  const viewer = (subject, roles = []) => ({ issuer: "i", subject, tenant: undefined, roles });

  function configWith(toolCount) {
    const rule = (role) => ({ approval: { role, ttlMs: DAY } });
    const toolRules = new Map(Array.from({ length: toolCount }, (_, n) => [`tool${n}`, rule("approver")]));
    toolRules.set("another", rule("someone else"));
    const listed = new Map([["s", { name: "s", toolRules }]]);
    return { approvals: { maxPending: 10, pendingMs: DAY, notify: [] }, mcp: { targets: { listed } } };
  }

  test("a query that is wrong", async () => {
    const store = await fresh();
    const twice = (db) => db.insertInto("migrations").values({ version: 1 }).execute();
    await expect(store.transaction("a", twice)).rejects.toBeInstanceOf(QueryError);
    await expect(sql`selec 1`.execute(await store.ready())).rejects.toBeInstanceOf(QueryError);
  });

  test("an id or a name with NUL", async () => {
    const store = await fresh();
    const ledger = new Ledger(store, configWith(1), new Map(), viewer("me"), {});
    const id = "apr_x\0";
    const steps = [ledger.decide(id, { decision: "approve" }), ledger.get(id), ledger.history(id), ledger.list({}, id)];
    for (const failure of await Promise.all(steps.map(failureOf))) expect(failure.status).toBe(404);
    await append(await store.ready(), { event: "call", target: id, operation: id, taskId: id });
  });

  test("a role that covers 100,000 tools", async () => {
    const store = await fresh();
    const config = configWith(100_000);
    for (const tool of ["tool99999", "another"]) {
      await new Ledger(store, config, new Map(), viewer("agent"), {}).ask({
        server: "s",
        tool,
        arguments: {},
        reason: "r",
      });
    }
    const listed = await new Ledger(store, config, new Map(), viewer("me", ["approver"]), {}).list({});
    expect(listed.approvals.map(({ tool }) => tool)).toEqual(["tool99999"]);
  });

  test("more ids than a query has parameters", async () => {
    const store = await fresh();
    const owners = new Owners(store, "a", "me", DAY);
    expect(new Set(await owners.claim(tasks(17_000)))).toEqual(new Set(["new"]));
    const db = await store.ready();
    await db
      .updateTable("owners")
      .set({ used_at: Date.now() - DAY / 2 })
      .execute();
    expect(new Set(await owners.look(tasks(17_000)))).toEqual(new Set(["own"]));
    expect(
      await db
        .selectFrom("owners")
        .select("key")
        .where("used_at", "<", Date.now() - DAY / 4)
        .execute(),
    ).toEqual([]);
  });
});
