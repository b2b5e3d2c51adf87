// Replicas share the tools that have drifted, on both engines.
import { afterAll, describe, expect, test, vi } from "vitest";
import { byName } from "../../dist/config/lock.js";
import { DriftMarks } from "../../dist/gate/drift-marks.js";
import { DriftedTools } from "../../dist/store/drifted-tools.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath, until } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";
import { tool } from "../support/tool-server.js";

const postgres = await startPostgres();
const stores = {
  sqlite: await openStore({ kind: "sqlite", file: scratchPath("waybill.db") }, expect.unreachable),
  postgres: await openStore({ kind: "postgres", url: await postgres.database() }, expect.unreachable),
};
afterAll(() => Promise.all(Object.values(stores).map((store) => store.close())).then(postgres.stop));

const CALLERS = ["ann", "bob", "cat"];
const caller = (subject) => ({ issuer: "https://id.example", subject });
let servers = 0;

describe.each(Object.entries(stores))("on %s", (_, store) => {
  /** The function that it returns starts a replica. They share a server that no other test has. */
  function cluster() {
    const server = `server-${servers++}`;
    const lockOf = (tools) => new Map([[server, { tools: byName(tools), modern: new Map() }]]);
    return async (tools = [tool("get"), tool("put")]) => {
      let changed;
      const lock = { current: lockOf(tools), onChange: (listener) => (changed = listener) };
      const table = new DriftedTools(store);
      const marks = new DriftMarks(lock, { table, onFault: () => {} });
      await marks.sync();
      return {
        table,
        marks,
        lists: (who, drifted, unchanged = []) => marks.note(server, caller(who), { drifted, unchanged }),
        async refused(name = "get") {
          await marks.sync();
          return CALLERS.filter((who) => marks.refuses(server, name, caller(who)));
        },
        relock(next) {
          lock.current = lockOf(next);
          changed();
        },
        rows: async () =>
          (await store.ready()).selectFrom("drifted_tools").selectAll().where("server", "=", server).execute(),
      };
    };
  }

  test("one caller's drift binds that caller, and two callers' everyone, also after a restart", async () => {
    const start = cluster();
    const [one, other] = [await start(), await start()];
    await one.lists("ann", ["get"], ["put"]);
    await one.lists("ann", ["get"], ["put"]);
    expect([await other.refused(), await other.refused("put")]).toEqual([["ann"], []]);
    await other.lists("bob", ["get"]);
    expect([await one.refused(), await (await start()).refused()]).toEqual([CALLERS, CALLERS]);
    await one.lists("cat", [], ["get"]);
    expect([await other.refused(), await one.rows()]).toEqual([[], []]);
  });

  test("only its own list frees the one caller", async () => {
    const replica = await cluster()();
    await replica.lists("ann", ["get"], ["get"]);
    await replica.lists("bob", [], ["get"]);
    expect(await replica.refused()).toEqual(["ann"]);
    await replica.lists("ann", [], ["get"]);
    expect(await replica.refused()).toEqual([]);
  });

  test("a list counts on a replica that has yet to learn of the other's", async () => {
    const start = cluster();
    const [one, other, third] = [await start(), await start(), await start()];
    await one.lists("ann", ["get"]);
    await other.lists("bob", ["get"]);
    expect(await one.refused()).toEqual(CALLERS);
    const [{ seen_at }] = await one.rows();
    await until("a later time", () => Date.now() > seen_at);
    await third.lists("cat", [], ["get"]);
    await third.marks.sync();
    expect([await third.refused(), await one.refused()]).toEqual([[], []]);
  });

  test("a new lock ends the marks of the tools that it changes, for good", async () => {
    const replica = await cluster()();
    await replica.lists("ann", ["get", "put", "peek"]);
    expect(await replica.refused("peek")).toEqual(["ann"]);
    replica.relock([tool("get", { title: "Get" }), tool("put"), tool("peek")]);
    expect([await replica.refused(), await replica.refused("peek"), await replica.refused("put")]).toEqual([
      [],
      [],
      ["ann"],
    ]);
    replica.relock([tool("get"), tool("put")]);
    expect(await replica.refused()).toEqual([]);
  });

  test("a replica with another lock leaves a mark alone", async () => {
    const start = cluster();
    const [old, ahead] = [await start(), await start([tool("get", { title: "Get" })])];
    await old.lists("ann", ["get"]);
    expect(await ahead.refused()).toEqual([]);
    await ahead.lists("ann", [], ["get"]);
    expect([await ahead.refused(), await old.refused()]).toEqual([[], ["ann"]]);
  });

  test("any number of made-up tools takes a bounded number of rows, and each is refused", async () => {
    const replica = await cluster()();
    for (const round of [1, 2])
      await replica.lists(
        "ann",
        Array.from({ length: 1000 }, (_, index) => `t${round}-${index}`),
      );
    expect([await replica.refused("t2-999"), await replica.refused()]).toEqual([["ann"], []]);
    expect(await replica.rows()).toHaveLength(201);
  });

  test("a mark holds while the store fails, and is shared afterwards", async () => {
    const start = cluster();
    const [one, other] = [await start(), await start()];
    vi.spyOn(one.table, "add").mockRejectedValueOnce(new Error("down"));
    await one.lists("ann", ["get"]);
    expect([await other.refused(), await one.refused(), await other.refused()]).toEqual([[], ["ann"], ["ann"]]);
  });
});
