// From dist/, because SQLite's worker thread needs a built file.
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { StoreError } from "../../dist/store/engine.js";
import { Holdings } from "../../dist/store/holdings.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";

const MINUTE = 60_000;
const IDLE_MS = 60 * MINUTE;
const BOUND = 5;
const postgres = await startPostgres();
afterAll(postgres.stop);

const of = (owner, id, kind = "session") => ({ kind, scope: "files", id: String(id), owner });
const pass = (ms) => vi.setSystemTime(Date.now() + ms);

describe.each([
  ["SQLite", await openStore({ kind: "sqlite", file: scratchPath("waybill.db") }, Promise.reject)],
  ["PostgreSQL", await openStore({ kind: "postgres", url: await postgres.database() }, Promise.reject)],
])("%s", (_, store) => {
  const replica = () => new Holdings(store, () => IDLE_MS, BOUND);
  const rows = async (table) => (await store.ready()).selectFrom(table).selectAll().execute();
  let one: Holdings;

  beforeEach(() => {
    vi.useFakeTimers({ toFake: ["Date"] });
    one = replica();
  });
  afterEach(async () => {
    vi.restoreAllMocks();
    pass(2 * IDLE_MS);
    await one.sweep();
    vi.useRealTimers();
    expect([await rows("holdings"), await rows("holders")]).toEqual([[], []]);
  });
  afterAll(() => store.close());

  test("of callers who race for an id, one gets it, and its first data stays", async () => {
    const owners = ["a", "b", "c", "d"];
    const won = await Promise.all(owners.map((owner) => replica().claim(of(owner, 1), owner)));
    const [winner, ...others] = won.filter(Boolean);
    expect([others, await Promise.all(owners.map((owner) => one.find(of(owner, 1))))]).toEqual([[], won]);
    expect(await one.claim(of(winner, 1), "later")).toBe(winner);
    expect([await one.isAnothers(of("e", 1)), await one.isAnothers(of(winner, 1))]).toEqual([true, false]);
  });

  test("a known record costs no query, and outlasts an outage", async () => {
    await one.claim(of("a", 1), "data");
    const ready = vi.spyOn(store, "ready").mockRejectedValue(new StoreError("down"));
    expect([await one.find(of("a", 1)), ready.mock.calls.length]).toEqual(["data", 0]);
    pass(50 * MINUTE);
    expect([await one.find(of("a", 1)), await one.find(of("a", 1)), ready.mock.calls.length]).toEqual([
      "data",
      "data",
      1,
    ]);
    await expect(one.find(of("b", 1))).rejects.toThrow("down");
    await expect(one.markUsed()).rejects.toThrow("down");

    ready.mockRestore();
    await one.markUsed();
    pass(50 * MINUTE);
    expect(await replica().find(of("a", 1))).toBe("data");
  });

  test("a record expires unless it is used or kept, and is then free", async () => {
    for (const id of ["idle", "used", "kept"]) await one.claim(of("a", id), id);
    const stream = new AbortController();
    one.keep(of("a", "kept"), stream.signal);
    pass(40 * MINUTE);
    await one.find(of("a", "used"));
    await one.markUsed();
    stream.abort();
    pass(40 * MINUTE);
    for (const each of [one, replica()]) {
      const found = await Promise.all(["idle", "used", "kept"].map((id) => each.find(of("a", id))));
      expect(found).toEqual([undefined, "used", "kept"]);
    }
    expect(await one.claim(of("b", "idle"))).toBe("");
  });

  test("an ended id goes to nobody else while some replica may remember its owner", async () => {
    const other = replica();
    await other.claim(of("a", 1));
    await one.release(of("b", 1));
    expect(await one.find(of("a", 1))).toBe("");
    await one.release(of("a", 1));
    await one.sweep();
    expect([await one.find(of("a", 1)), await one.claim(of("b", 1))]).toEqual([undefined, undefined]);
    pass(MINUTE);
    expect([await one.claim(of("b", 1)), await other.find(of("a", 1))]).toEqual(["", undefined]);
    await one.release(of("b", 1));
    expect(await one.claim(of("b", 1), "again")).toBe("again");
  });

  test("past its bound, a caller loses its own least recently used records of that kind", async () => {
    const spared = [of("b", "old"), of("a", "old", "task"), of("a", "busy")];
    for (const each of spared) await one.claim(each);
    for (let id = 0; id < 10; id++) {
      pass(1000);
      await one.find(of("a", "busy"));
      await one.claim(of("a", id));
    }
    const found = (holdings) => Promise.all(holdings.map(async (each) => (await replica().find(each)) !== undefined));
    expect(await found(spared)).toEqual([true, true, true]);
    expect(await found([5, 6, 7, 8, 9].map((id) => of("a", id)))).toEqual([false, true, true, true, true]);

    await Promise.all(Array.from({ length: 30 }, (_, id) => replica().claim(of("a", `burst ${id}`))));
    await one.claim(of("a", "last"));
    expect(await rows("holdings")).toHaveLength(BOUND + 2);
  });
});
