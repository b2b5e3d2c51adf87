// `../e2e/crossing.slow.test.ts`, on the official Python servers.
import { beforeAll, describe, expect, test } from "vitest";
import { Program } from "../harness/processes.js";
import type { AccessStack } from "../support/access-stack.js";
import { cross, pairsOf, type Setup, STORES, STREAMABLE, startCrossing } from "../support/crossing.js";
import { McpCaller } from "../support/mcp-caller.js";
import { python } from "./programs.js";

const SDKS = ["python1", "python2"];
const VENVS = { python1: "mcp1", python2: "current", fastmcp: "fastmcp" };
const IN_SESSIONS = { versions: STREAMABLE, hasSessions: true };

const SETUPS: Setup[] = [
  ...SDKS.flatMap((sdk) => [
    { name: `${sdk}-sse`, path: "/old/sse", messages: "/old/messages", versions: ["2024-11-05"] },
    { name: `${sdk}-sessions`, path: "/sessions", ...IN_SESSIONS },
    { name: `${sdk}-resumable`, path: "/resumable", ...IN_SESSIONS, resumes: true, mixesStreams: true },
  ]),
  { name: "python1-stateless", path: "/stateless", versions: STREAMABLE },
  { name: "python2-stateless", path: "/stateless", versions: [...STREAMABLE, "2026-07-28"] },
  { name: "fastmcp-resumable", path: "/resumable", ...IN_SESSIONS, resumes: true },
];

const origins = {};
beforeAll(async () => {
  for (const [sdk, venv] of Object.entries(VENVS)) {
    const [command, ...args] = python("marked_server", venv);
    origins[sdk] = (await new Program(command, args).line({ msg: "ready" })).origin;
  }
});

describe.each(STORES)("on two replicas with %s", (_, newStore) => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startCrossing(SETUPS, ({ name }) => origins[name.split("-")[0]], await newStore());
    return stack.stop;
  });

  test.concurrent.each(pairsOf(SETUPS))(
    "callers of %s in %s get all of their own, and nothing else",
    (_, version, setup) => cross(stack, setup, version),
  );
});

// The docs name this fault. Once an SDK has mended it, take it out of them, and `mixesStreams` out of the setups.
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
