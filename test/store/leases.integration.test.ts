// The leases of calls. Time passes here by moving back what the store holds.
import { sql } from "kysely";
import { Registry } from "prom-client";
import { afterAll, describe, expect, test } from "vitest";
import { settleLapsed } from "../../dist/approvals/ending.js";
import { pruneTrail } from "../../dist/audit/prune.js";
import { keyOfRefusal } from "../../dist/audit/trail.js";
import { TrailWriter } from "../../dist/audit/writer.js";
import { endLostCalls } from "../../dist/gate/lost-calls.js";
import { giveUpOverdueCalls } from "../../dist/gate/mcp/overdue-calls.js";
import { addCall, endCall, prolongCall, sweepEndedCalls } from "../../dist/store/resumable-calls.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath, until } from "../harness/processes.js";
import { hold, startPostgres } from "../support/postgres.js";
import { holdSqlite } from "../support/sqlite.js";

const postgres = await startPostgres();
const opened = [];
afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

const about = (id) => ({ target: "s", operation: id, caller: "me" });

async function start(config) {
  const store = await openStore(config, expect.unreachable);
  opened.push(store);
  const db = await store.ready();
  const writer = new TrailWriter(store, new Registry(), expect.unreachable);
  const counted = { lost: 0 };
  const sweep = () =>
    endLostCalls(store, {}, (calls) => {
      counted.lost += calls;
    });
  const anHourPasses = () =>
    sql`update leases set renewed_at = renewed_at - 3600000, doubted_at = doubted_at - 3600000`.execute(db);
  return {
    store,
    writer,
    sweep,
    anHourPasses,
    counted,
    db,
    async addOverdue(ids) {
      const recordOf = (id) => JSON.stringify({ id, isWrite: true, isAudited: true, correlation: about(id) });
      const rows = ids.map((id) => ({ id, state: "waiting", record: recordOf(id), waits_until: 1000 }));
      await db.insertInto("resumable_calls").values(rows).execute();
    },
    giveUp: (resumeMs) =>
      giveUpOverdueCalls(store, { gate: { resumeMs } }, { trail: writer, monitor: { endedMcp() {} } }),
    open: (id) => writer.before({ ...about(id), event: "call", details: "{}", opens: id }),
    end: (id) => writer.after({ ...about(id), event: "outcome", outcome: "ok", ends: id }),
    /** `meanwhile` is what a living gate does between two sweeps. */
    async sweepTwice(meanwhile = async () => {}) {
      await anHourPasses();
      await sweep();
      await meanwhile();
      await anHourPasses();
      await sweep();
    },
    leases: () => db.selectFrom("leases").selectAll().execute(),
    endings: async () =>
      (await db.selectFrom("audit").selectAll().where("event", "=", "outcome").orderBy("id").execute()).map(
        ({ caller, operation, outcome }) => `${caller} ${operation} ${outcome}`,
      ),
  };
}

describe.each([
  ["SQLite", async () => ({ kind: "sqlite", file: scratchPath("waybill.db") })],
  ["PostgreSQL", async () => ({ kind: "postgres", url: await postgres.database() })],
])("%s", (_, fresh) => {
  test("each of many calls is lost once, however many replicas look, and one that ended is not", async () => {
    const config = await fresh();
    const [one, other] = [await start(config), await start(config)];
    const ids = Array.from({ length: 450 }, (_, n) => `call${n}`);
    await Promise.all(["done", ...ids].map(one.open));
    await one.end("done");
    await one.anHourPasses();
    await other.sweep();
    await one.anHourPasses();
    await Promise.all([one.sweep(), other.sweep()]);
    expect([await one.endings(), await one.leases()]).toEqual([
      ["me done ok", ...ids.map((id) => `me ${id} lost`)],
      [],
    ]);
    expect(one.counted.lost + other.counted.lost).toBe(ids.length);
  });

  test("after an outage of any length, a living gate has time to answer for its calls", async () => {
    const { writer, open, sweepTwice, endings } = await start(await fresh());
    await Promise.all(["running", "released", "dead"].map(open));
    for (const id of ["running", "released"]) writer.hold(id);
    writer.release("released");
    await sweepTwice(() => writer.renew());
    expect(await endings()).toEqual(["me released lost", "me dead lost"]);
  });

  test("a result that comes after the loss is still recorded", async () => {
    const { open, end, sweepTwice, endings } = await start(await fresh());
    await open("late");
    await sweepTwice();
    await end("late");
    expect(await endings()).toEqual(["me late lost", "me late ok"]);
  });

  test("a call that was refused though its row was stored did not run", async () => {
    const { writer, open, sweepTwice, endings } = await start(await fresh());
    await open("refused");
    await writer.after({ ...about("refused"), event: "refused" }, { key: keyOfRefusal("refused") });
    await sweepTwice();
    expect(await endings()).toEqual(["me refused not_run"]);
  });

  test("a call that can be resumed is left to its own wait", async () => {
    const { store, open, sweepTwice, endings } = await start(await fresh());
    await open("resumable");
    await addCall(store, "resumable", "{}", Date.now() + 60_000);
    await sweepTwice();
    expect(await endings()).toEqual([]);
  });

  test("the approval of a call that can be resumed is left to that wait too", async () => {
    const { store, db, open } = await start(await fresh());
    await open("resumable");
    await addCall(store, "resumable", "{}", Date.now() + 60_000);
    await sql`insert into approvals (id, status, server, tool, arguments, digest, role, ttl_ms, issuer, requester, executor,
      claims, created_at, expires_at, spend_id, running_until)
      values ('a', 'spent', 's', 't', '{}', 'd', 'r', 1, 'i', 'me', 'me', '{}', 1, 1, 'resumable', 1)`.execute(db);
    await settleLapsed(store, {});
    expect(await db.selectFrom("approvals").select("outcome").execute()).toEqual([{ outcome: null }]);
  });

  test("one sweep ends any number of overdue calls", async () => {
    const { writer, addOverdue, giveUp, endings } = await start(await fresh());
    const ids = Array.from({ length: 550 }, (_, n) => `call${n}`);
    await addOverdue(ids);
    await giveUp(1);
    await writer.drain(30_000);
    expect((await endings()).sort()).toEqual(ids.map((id) => `me ${id} lost`).sort());
  });

  test("after an outage, a living gate has time to prolong a call that can be resumed", async () => {
    const { store, db, addOverdue, giveUp, endings } = await start(await fresh());
    await addOverdue(["running", "dead"]);
    const sweeping = giveUp(3000);
    const touched = db.selectFrom("resumable_calls").select("id").where("waits_until", "<", 1000);
    await Promise.race([sweeping, until("the sweep to begin", () => touched.executeTakeFirst())]);
    await prolongCall(store, "running", Date.now() + 60_000);
    await sweeping;
    expect(await endings()).toEqual(["me dead lost"]);
  });

  test("no call is given up while the store only answers reads", async () => {
    const config = await fresh();
    const { writer, addOverdue, giveUp, endings } = await start(config);
    await addOverdue(["running"]);
    const unlock = await (config.file
      ? holdSqlite(config.file)
      : hold(config.url, "lock resumable_calls in share mode"));
    await expect(giveUp(1).finally(unlock)).rejects.toMatchObject({ code: "store_unavailable" });
    await writer.drain(30_000);
    expect(await endings()).toEqual([]);
  });

  test("a resumed call that an earlier release has ended is not lost a day later", async () => {
    const { db, open, sweepTwice, endings } = await start(await fresh());
    await open("resumed");
    await endCall(db, "resumed", "answered");
    await db.updateTable("resumable_calls").set({ waits_until: 0 }).execute();
    await sweepEndedCalls(db);
    await sweepTwice();
    expect(await endings()).toEqual([]);
  });

  test("a call whose row has been pruned leaves nothing behind", async () => {
    const { store, open, sweepTwice, endings, leases } = await start(await fresh());
    await open("old");
    await pruneTrail(store, -1000);
    await sweepTwice();
    expect([await endings(), await leases()]).toEqual([[], []]);
  });
});
