import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { endedStreamsInMemory, MAX_ENDED, storedEndedStreams } from "../../dist/store/ended-streams.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";

const fail = (error) => expect.unreachable(String(error));
const stream = (owner, number = 0) => ({ owner, key: `${owner} ${number}` });
const leaveMany = (ended, owner, from, count) =>
  Promise.all(Array.from({ length: count }, (_, index) => ended.leave(stream(owner, from + index), "old")));

afterEach(() => void vi.useRealTimers());

describe.each([
  ["in memory", async () => undefined],
  ["on SQLite", () => openStore({ kind: "sqlite", file: scratchPath("waybill.db") }, fail)],
  ["on PostgreSQL", async () => openStore({ kind: "postgres", url: await (await startPostgres()).database() }, fail)],
])("%s", (_, open) => {
  let ended;
  beforeAll(async () => {
    const store = await open();
    ended = store ? storedEndedStreams(store) : endedStreamsInMemory();
    return () => store?.close();
  });

  test("each state is taken once, and one that is out of date first", async () => {
    for (const state of ["new", "old", "new"]) await ended.leave(stream("ann"), state);
    for (const state of ["old", "new", "new", undefined]) expect(await ended.take(stream("ann"), "new")).toBe(state);
  });

  test("a state expires, even if the caller has left others since", async () => {
    await ended.leave(stream("bob"), "old");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 6 * 60_000 });
    await ended.leave(stream("bob"), "new");
    for (const state of ["new", undefined]) expect(await ended.take(stream("bob"), "new")).toBe(state);
  });

  test("a caller with too many loses its own oldest, and nobody else's", async () => {
    await ended.leave(stream("cy"), "old");
    await leaveMany(ended, "di", 0, MAX_ENDED);
    await leaveMany(ended, "di", MAX_ENDED, 2);
    const taken = [1, 2, MAX_ENDED + 1].map((number) => ended.take(stream("di", number), "new"));
    expect(await Promise.all(taken)).toEqual([undefined, "old", "old"]);
    expect(await ended.take(stream("cy"), "new")).toBe("old");
  });
});

test("streams that end while the store is down share one failure", async () => {
  const ready = vi.fn().mockRejectedValue(new Error("down"));
  await expect(leaveMany(storedEndedStreams({ ready }), "ann", 0, 2000)).rejects.toThrow("down");
  await new Promise(setImmediate);
  expect(ready).toHaveBeenCalledTimes(1);
});
