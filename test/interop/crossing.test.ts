// `../gate/crossing.slow.test.ts`, on the official Python servers.
import { beforeAll, describe, expect, test } from "vitest";
import { Program } from "../harness/processes.js";
import type { AccessStack } from "../support/access-stack.js";
import { cross, ownerOf, pairsOf, type Setup, STORES, STREAMABLE, startCrossing } from "../support/crossing.js";
import { startDns } from "../support/dns.js";
import { McpCaller } from "../support/mcp-caller.js";
import { python } from "./programs.js";

const SDKS = ["python1", "python2"];
const VENVS = { python1: "mcp1", python2: "current", fastmcp: "fastmcp" };
const IN_SESSIONS = { versions: STREAMABLE, hasSessions: true };
const RESUMABLE = { ...IN_SESSIONS, resumes: true, replaysOnlyCalls: true };

const SETUPS: Setup[] = [
  ...SDKS.flatMap((sdk) => [
    { name: `${sdk}-sse`, path: "/old/sse", messages: "/old/messages", versions: ["2024-11-05"] },
    { name: `${sdk}-sessions`, path: "/sessions", ...IN_SESSIONS },
    { name: `${sdk}-resumable`, path: "/resumable", ...RESUMABLE },
    { name: `${sdk}-uuids`, path: "/uuids", ...RESUMABLE },
  ]),
  { name: "python1-stateless", path: "/stateless", versions: STREAMABLE },
  { name: "python2-stateless", path: "/stateless", versions: [...STREAMABLE, "2026-07-28"] },
  { name: "fastmcp-resumable", path: "/uuids", ...RESUMABLE },
];

const origins = {};
beforeAll(async () => {
  for (const [sdk, venv] of Object.entries(VENVS)) {
    const [command, ...args] = python("marked_server", venv);
    origins[sdk] = (await new Program(command, args).line({ msg: "ready" })).origin;
  }
});

describe.each(STORES)("on two replicas with %s", (_store, newStore) => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startCrossing(
      SETUPS,
      // One by its DNS name, so that Envoy wraps its sessions' ids.
      ({ name }) => origins[name.split("-")[0]].replace("127.0.0.1", name === "python2-uuids" ? "server.test" : "$&"),
      await newStore(),
      [await startDns(["127.0.0.1"])],
    );
    return stack.stop;
  });

  test.concurrent.each(pairsOf(SETUPS))(
    "callers of %s in %s get all of their own, and nothing else",
    (_, version, setup) => cross(stack, setup, version),
  );

  const resumable = SETUPS.filter(({ resumes }) => resumes);
  test.concurrent.each(resumable)(
    "$name replays to each caller only its own of two calls with one id",
    async (setup) => {
      const owners = await Promise.all(["alice", "bob"].map((sub) => ownerOf(stack, setup, "2025-11-25", sub)));
      for (const owner of owners) {
        await owner.connect();
        const params = { ...owner.tool("hold", "1"), arguments: { marker: owner.marker, inSession: false } };
        owner.holding = await owner.post({ id: 1, method: "tools/call", params });
        await owner.gets("progress 2");
        owner.holding.drop();
      }
      // The gate sees neither result before it is replayed.
      for (const owner of owners) await owner.call("tools/call", owner.tool("release", "release"));
      for (const owner of owners) {
        const replay = await owner.resume(owner.holding.field("id")[0]);
        const answer = await owner.wait("its result", () => replay.messages.find(({ result }) => result));
        expect(answer).toMatchObject({ id: 1, result: { content: [{ text: `${owner.marker} result` }] } });
      }
      for (const owner of owners) {
        owner.hangUp();
        expect(new Set(owner.transcript.match(/secret-of-\w+/g))).toEqual(new Set([`secret-of-${owner.name}`]));
      }
    },
  );
});

// Once the SDKs have mended this, the gate may drop its aliases.
test.each(SDKS)("with no gateway, %s replays another session's events after one's own id", async (sdk) => {
  const callers = ["alice", "bob"].map((name) => new McpCaller(name, `${origins[sdk]}/resumable`, "2025-11-25", {}));
  const [alice, bob] = callers;
  for (const caller of [bob, alice]) {
    await caller.connect();
    const params = {
      name: "look",
      arguments: { marker: `of ${caller.name}`, inSession: true },
      _meta: { progressToken: 1 },
    };
    await caller.post({ id: 1, method: "tools/call", params });
    await caller.message("its result", ({ id }) => id === 1);
  }
  const replay = await bob.resume(bob.received.at(-1).field("id")[0]);
  expect(await bob.wait("the replay", () => replay.body.includes("of alice"))).toBe(true);
  for (const caller of [alice, bob]) caller.hangUp();
});
