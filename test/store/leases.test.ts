// The leases of calls. Time passes here by moving back what the store holds.
import { sql } from "kysely";
import { Registry } from "prom-client";
import { afterAll, describe, expect, test } from "vitest";
import { pruneTrail } from "../../dist/audit/prune.js";
import { keyOfRefusal } from "../../dist/audit/trail.js";
import { TrailWriter } from "../../dist/audit/writer.js";
import { endLostCalls } from "../../dist/gate/lost-calls.js";
import { addCall } from "../../dist/store/resumable-calls.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();
const opened = [];
afterAll(() => Promise.all(opened.map((store) => store.close())).then(postgres.stop));

const about = (id) => ({ target: "s", operation: id, caller: "me" });

async function start(config) {
  const store = await openStore(config, expect.unreachable);
  opened.push(store);
  const db = await store.ready();
  const writer = new TrailWriter(store, new Registry(), expect.unreachable);
  const sweep = () => endLostCalls(store, {});
  const anHourPasses = () =>
    sql`update leases set renewed_at = renewed_at - 3600000, doubted_at = doubted_at - 3600000`.execute(db);
  return {
    store,
    writer,
    sweep,
    anHourPasses,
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

  test("a call whose row has been pruned leaves nothing behind", async () => {
    const { store, open, sweepTwice, endings, leases } = await start(await fresh());
    await open("old");
    await pruneTrail(store, -1000);
    await sweepTwice();
    expect([await endings(), await leases()]).toEqual([[], []]);
  });
});
