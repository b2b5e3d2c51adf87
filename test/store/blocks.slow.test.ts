// The gate's copy of the blocks, on each engine.
import Database from "libsql";
import { pino } from "pino";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { setBlock } from "../../dist/audit/blocking.js";
import { BlockWatch } from "../../dist/gate/block-watch.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { hold, startPostgres } from "../support/postgres.js";

async function watched(config) {
  const store = await openStore(config, (error) => expect.fail(error.message));
  onTestFinished(() => store.close());
  const watch = new BlockWatch(store, new Registry(), pino({ level: "silent" }), () => {});
  await watch.start({ host: "127.0.0.1", port: 9004 }, { wasCalled: false });
  const block = (id) => setBlock(store, { id, caller: id, set_by: "test", set_at: 0 }, { by: "test" });
  return { db: await store.ready(), watch, block, inForce: () => watch.current.blocks.map(({ id }) => id) };
}

/** `count` queries of calls are waiting when the gate looks. */
async function expectTakenDuringFlood({ db, watch, block, inForce }, count) {
  await block("flooder");
  let ended = 0;
  const lookUp = () => db.selectFrom("owners").selectAll().execute();
  const flood = Promise.allSettled(Array.from({ length: count }, () => lookUp().finally(() => ended++)));
  await watch.sync();
  expect(inForce()).toEqual(["flooder"]);
  expect(ended).toBeLessThan(10);
  return { flood };
}

test("a full queue for SQLite does not hold a block up", async () => {
  const { flood } = await expectTakenDuringFlood(await watched({ kind: "sqlite", file: scratchPath("a.db") }), 10_001);
  await flood;
});

test("nor does a pool for PostgreSQL whose connections are all taken", async () => {
  const url = await (await startPostgres()).database();
  const gate = await watched({ kind: "postgres", url });
  const release = await hold(url, "lock table owners");
  const { flood } = await expectTakenDuringFlood(gate, 20).finally(release);
  await flood;
});

test("a gate takes a block from a SQLite file that it cannot write, and does not keep waiting for the lock", async () => {
  const file = scratchPath("locked.db");
  const { watch, block, inForce } = await watched({ kind: "sqlite", file });
  await block("bob");
  const other = new Database(file);
  other.exec("begin immediate");
  onTestFinished(() => void other.exec("rollback"));
  await expect(watch.sync()).rejects.toThrow("locked");
  expect(inForce()).toEqual(["bob"]);
  await expect(watch.sync()).resolves.toBeUndefined();
});

test("a store that went back to a backup is read again, though its revision is the same", async () => {
  const { db, watch, block, inForce } = await watched({ kind: "sqlite", file: scratchPath("b.db") });
  await block("before");
  await watch.sync();
  await db.deleteFrom("blocks").execute();
  await block("after");
  await watch.sync();
  expect(inForce()).toEqual(["after"]);
});
