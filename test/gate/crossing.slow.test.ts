import { beforeAll, describe, expect, test } from "vitest";
import type { AccessStack } from "../support/access-stack.js";
import { cross, ONLOOKER, ownerOf, pairsOf, STORES, startCrossing } from "../support/crossing.js";
import { diceFor } from "../support/dice.js";
import { SETUPS, startMarkedServers } from "../support/marked-servers.js";

const IN_SESSIONS = SETUPS.find(({ hasSessions }) => hasSessions);

describe.each(STORES)("on two replicas with %s", (store, newStore) => {
  let stack: AccessStack;
  beforeAll(async () => {
    const origin = await startMarkedServers();
    stack = await startCrossing(SETUPS, () => origin, await newStore());
    return stack.stop;
  });

  // With no store a task has no owner, as `waybill check` warns, so only its session keeps it from others.
  const setups = SETUPS.map((each) =>
    store === "no store" && !each.hasSessions ? { ...each, hasTasks: false } : each,
  );

  test.concurrent.each(pairsOf(setups))(
    "callers of %s in %s get all of their own, and nothing else",
    (_, version, setup) => cross(stack, setup, version),
  );

  test("a caller with another's session and request id gets no result or note of it, and cannot end it", async () => {
    const [alice, thief] = await Promise.all(
      ["alice", ONLOOKER].map((sub) => ownerOf(stack, IN_SESSIONS, "2025-06-18", sub)),
    );
    await alice.begin(IN_SESSIONS);
    alice.standing.drop();
    const tries = [
      await thief.post({ id: alice.requestId, method: "tools/call", params: thief.tool("look", "0") }, alice.place),
      await thief.send("GET", alice.place),
      await thief.send("DELETE", alice.place),
    ];
    expect(tries.map(({ status }) => status)).toEqual([404, 404, 404]);
    await alice.finish(IN_SESSIONS, diceFor("alice"));
    expect(thief.transcript).not.toContain(alice.marker);
    alice.hangUp();
  });

  test("the answer to initialize can be resumed in the session that it opened", async () => {
    const alice = await ownerOf(stack, IN_SESSIONS, "2025-11-25", "alice");
    await alice.connect();
    const [answer] = alice.received;
    const resumed = await alice.resume(answer.field("id")[0]);
    expect(await alice.wait("the replay", () => resumed.messages[0])).toHaveProperty("id", answer.messages[0].id);
    alice.hangUp();
  });
});
