// What `limits` must do, whether each Envoy counts for itself or the rate-limit service counts for all.
import { expect, test } from "vitest";
import { startEnvoy } from "../harness/processes.js";
import type { AccessStack } from "./access-stack.js";
import { rpc, send, toolCall } from "./http.js";

const LIMITS = [
  { per: "caller", rate: "8/d" },
  { mcp: "shared", rate: "5/d" },
  { mcp: "shared", per: "caller", rate: "3/d" },
  { mcp: "shared", per: "caller", rate: "7/d" },
  { mcp: "files", tool: "write", per: "caller", rate: "2/d" },
  { tool: "purge", rate: "2/d" },
  { mcp: "busy", rate: "4/d" },
  { mcp: "busy", tool: "write", rate: "1/d" },
  { a2a: "weather", method: "CancelTask", rate: "1/d" },
  { a2a: "guarded", rate: "2/d" },
];

export function limitedConfig({ url }) {
  const named = (names, settings) => Object.fromEntries(names.map((name) => [name, settings(name)]));
  const servers = ["files", "files2", "shared", "busy"];
  return {
    gate: false,
    mcp: { servers: named(servers, (name) => ({ url: `${url}/${name}`, tools: ["read", "write", "purge"] })) },
    a2a: { agents: named(["weather", "guarded"], (name) => ({ url: `${url}/${name}` })) },
    access: {
      all: { who: "anyone", mcp: named(servers, () => "write"), a2a: { weather: "write", guarded: ["GetTask"] } },
    },
    limits: LIMITS,
  };
}

/** Envoy can choose between overlapping limits anew at each start. This gives how many of ten pings each start allowed. */
export async function allowedAtEachStart({ bootstrap }, signer, path: string): Promise<Set<number>> {
  const request = { path, body: rpc("ping"), headers: await signer.bearer(path, { sub: "again" }) };
  const counts = new Set<number>();
  for (let start = 0; start < 6; start++) {
    const envoy = await startEnvoy(bootstrap);
    const statuses = [];
    for (let call = 0; call < 10; call++) statuses.push((await send(envoy.url, request)).status);
    counts.add(statuses.filter((status) => status === 200).length);
    await envoy.stop();
  }
  return counts;
}

/** Registers the tests. Each has callers and names of its own, so that none depends on another. */
export function testLimits(stackOf: () => AccessStack) {
  async function statuses(subjects, path, body) {
    const seen = [];
    for (const sub of subjects) seen.push((await stackOf().callAs({ sub }, { path, body })).status);
    return seen;
  }
  const times = (count, value) => Array(count).fill(value);

  test("a limit with no name counts a caller's calls in both protocols together", async () => {
    expect(await statuses(times(4, "both"), "/mcp/files", rpc("ping"))).toEqual(times(4, 200));
    expect(await statuses(times(5, "both"), "/a2a/weather", rpc("GetTask"))).toEqual([...times(4, 200), 429]);
  });

  test("a caller's refused calls do not drain a shared limit, and of two like limits the lower holds", async () => {
    expect(await statuses(times(7, "greedy"), "/mcp/shared", rpc("ping"))).toEqual([200, 200, 200, ...times(4, 429)]);
    expect(await statuses(["x", "y", "z"], "/mcp/shared", rpc("ping"))).toEqual([200, 200, 429]);
  });

  test("calls that a tool's limit refuses do not drain its server's", async () => {
    expect(await statuses(times(5, "p"), "/mcp/busy", toolCall("write"))).toEqual([200, ...times(4, 429)]);
    expect(await statuses(times(4, "q"), "/mcp/busy", toolCall("read"))).toEqual([200, 200, 200, 429]);
  });

  test("a spent count stays spent however many others call, and holds only for its server and tool", async () => {
    const strangers = Array.from({ length: 30 }, (_, index) => `stranger${index}`);
    const seen = await statuses(["w", "w", "w", ...strangers, "w"], "/mcp/files", toolCall("write"));
    expect(seen).toEqual([200, 200, 429, ...times(30, 200), 429]);
    expect(await statuses(["w"], "/mcp/files", toolCall("read"))).toEqual([200]);
    expect(await statuses(["w"], "/mcp/files2", toolCall("write"))).toEqual([200]);
  });

  test("tokens with no sub share one count, and one whose sub is not text is not accepted", async () => {
    const seen = await statuses([undefined, "", undefined, 7, ["a"], { a: 1 }], "/mcp/files", toolCall("write"));
    expect(seen).toEqual([200, 200, 429, 401, 401, 401]);
  });

  test("a tool with no server is counted on all servers together", async () => {
    expect(await statuses(["t"], "/mcp/files", toolCall("purge"))).toEqual([200]);
    expect(await statuses(["t", "u"], "/mcp/files2", toolCall("purge"))).toEqual([200, 429]);
  });

  test("a method is counted in every spelling, and the refusal states the limit", async () => {
    expect(await statuses(["m"], "/a2a/weather", rpc("tasks/cancel"))).toEqual([200]);
    const request = { path: "/a2a/weather/tasks/1:cancel", headers: { "a2a-version": "1.0" } };
    const { status, headers, body, log, arrived } = await stackOf().callAs({ sub: "m" }, request);
    expect([status, arrived, log.a2a_method, log.user_id]).toEqual([429, undefined, "CancelTask", "m"]);
    expect(log.response_code_details).toMatch(/^(local|request)_rate_limited$/);
    expect(JSON.parse(body).error.message).toBe(
      "Your call to the method CancelTask of the agent weather did not run, because it is over a rate limit " +
        `(1/d for all callers together). Try again in ${Number(headers["retry-after"])} seconds.`,
    );
  });

  test("denied calls, public calls and other routes are not counted, even with forged labels", async () => {
    const { call, callAs } = stackOf();
    const path = "/a2a/guarded";
    const uncounted = async () => [
      await call({ path, body: rpc("GetTask") }),
      await callAs({ sub: "d" }, { path, body: rpc("CancelTask") }),
      await call({ path, verb: "OPTIONS" }),
      await call({ path: `${path}/.well-known/agent-card.json`, verb: "GET" }),
      await call({ path: "/site", verb: "GET", headers: { "x-a2a-agent": "guarded", "x-a2a-method": "GetTask" } }),
    ];
    expect((await uncounted()).map(({ status }) => status)).toEqual([401, 403, 200, 200, 200]);
    expect(await statuses(times(3, "d"), path, rpc("GetTask"))).toEqual([200, 200, 429]);
    expect((await uncounted()).map(({ status }) => status)).toEqual([401, 403, 200, 200, 200]);
  });
}
