// `../e2e/crossing.slow.test.ts`, on the official Python servers.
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

const SETUPS: Setup[] = [
  ...SDKS.flatMap((sdk) => [
    { name: `${sdk}-sse`, path: "/old/sse", messages: "/old/messages", versions: ["2024-11-05"] },
    { name: `${sdk}-sessions`, path: "/sessions", ...IN_SESSIONS },
    { name: `${sdk}-resumable`, path: "/resumable", ...IN_SESSIONS, resumes: true, mixesStreams: true },
  ]),
  { name: "python1-stateless", path: "/stateless", versions: STREAMABLE },
  { name: "python2-stateless", path: "/stateless", versions: [...STREAMABLE, "2026-07-28"] },
  { name: "fastmcp-resumable", path: "/uuids", ...IN_SESSIONS, resumes: true },
];

const WITH_UUIDS: Setup[] = SDKS.map((sdk) => ({ name: `${sdk}-uuids`, path: "/uuids", ...IN_SESSIONS }));

const origins = {};
beforeAll(async () => {
  for (const [sdk, venv] of Object.entries(VENVS)) {
    const [command, ...args] = python("marked_server", venv);
    origins[sdk] = (await new Program(command, args).line({ msg: "ready" })).origin;
  }
});

describe.each(STORES)("on two replicas with %s", (store, newStore) => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startCrossing(
      [...SETUPS, ...WITH_UUIDS],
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

  if (store === "no store") return;
  test.each(WITH_UUIDS)("$name is caught replaying another's events, and is not resumed again", async (setup) => {
    const [bob, alice] = await Promise.all(["bob", "alice"].map((sub) => ownerOf(stack, setup, "2025-11-25", sub)));
    for (const caller of [bob, alice]) {
      await caller.connect();
      await caller.post({ id: 1, method: "tools/call", params: caller.tool("look", "1") });
      await caller.message("its result", ({ id }) => id === 1);
    }
    const [first] = bob.received.at(-1).field("id");
    // Lets the ids that Alice was given reach the store: a GET waits for an unknown id for longer than that takes.
    await alice.resume("unknown");
    const replay = await bob.resume(first);
    await bob.wait("the end of the replay", () => replay.isOver || bob.transcript.includes(alice.marker));
    expect(bob.transcript).not.toContain(alice.marker);
    expect(replay.body).toMatch(new RegExp(`${bob.marker} progress 0.*replays one session's events`, "s"));
    for (const _ of stack.waybills) expect((await bob.resume(first)).status).toBe(502);
    for (const caller of [alice, bob]) caller.hangUp();
  });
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
