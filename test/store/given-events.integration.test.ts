import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { GivenEvents } from "../../dist/store/given-events.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath, until } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";

const fail = (error) => expect.unreachable(String(error));
const receiver = (owner) => ({ owner, scope: "files" });
const numbers = (from, count) => Array.from({ length: count }, (_, index) => String(from + index));

afterEach(() => vi.useRealTimers());

describe.each([
  ["SQLite", async () => ({ kind: "sqlite", file: scratchPath("waybill.db") })],
  ["PostgreSQL", async () => ({ kind: "postgres", url: await (await startPostgres()).database() })],
])("on %s", (_, configOf) => {
  let store;
  beforeAll(async () => {
    store = await openStore(await configOf(), fail);
    return () => store.close();
  });

  test("another replica waits for an id that is on its way to the store", async () => {
    const [giver, other] = [new GivenEvents(store, fail), new GivenEvents(store, fail, Array(1000).fill(20))];
    const asking = other.find(receiver("alice"), "1");
    giver.add(receiver("alice"), ["1"], "of a call");
    expect(await asking).toBe("of a call");
  });

  test("ids that were given in an outage are known at once, and are written after it", async () => {
    const faults = [];
    const giver = new GivenEvents(store, (error) => faults.push(error), []);
    const outage = vi.spyOn(store, "ready").mockRejectedValue(new Error("down"));
    giver.add(receiver("bob"), ["1"]);
    await until("a failed write", () => faults.length > 0);
    expect(await giver.find(receiver("bob"), "1")).toBe("");
    outage.mockRestore();
    await until("the write", () => new GivenEvents(store, fail, []).find(receiver("bob"), "1"));
  });

  test("a flood waits for its own writes, and so pushes no other caller's id out of the queue", async () => {
    const given = new GivenEvents(store, fail, [], 100);
    await given.add(receiver("honest"), ["1"]);
    for (let start = 0; start < 2000; start += 1000) await given.add(receiver("flood"), numbers(start, 1000));
    expect(await new GivenEvents(store, fail, []).find(receiver("flood"), "1999")).toBe("");
    await given.save();
    expect(await given.find(receiver("honest"), "1")).toBe("");
  });

  test("a caller keeps only its newest ids, takes no room from another, and loses them after a day", async () => {
    const given = new GivenEvents(store, fail, [], 100);
    vi.useFakeTimers({ toFake: ["Date"] });
    given.add(receiver("quiet"), ["0"]);
    for (let start = 0; start < 300; start += 50) {
      vi.setSystemTime(Date.now() + 1000);
      given.add(receiver("chatty"), ["again", ...numbers(start, 50)]);
      await given.save();
    }
    const known = (owner, ids) => Promise.all(ids.map(async (id) => (await given.find(receiver(owner), id)) === ""));
    expect(await known("chatty", ["0", "199", "200", "299", "again"])).toEqual([false, false, true, true, true]);
    await given.sweep();
    expect(await known("quiet", ["0", "299"])).toEqual([true, false]);

    vi.setSystemTime(Date.now() + 25 * 60 * 60_000);
    await given.sweep();
    expect(await (await store.ready()).selectFrom("given_events").selectAll().execute()).toEqual([]);
  });
});
