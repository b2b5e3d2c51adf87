// Conditions and waybill.lock guard what runs, and what only some callers may have stays out of shared caches.

import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { byName, lockText } from "../../src/config/lock.js";
import { until } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { waybill } from "../support/cli.js";
import { replaceFile } from "../support/files.js";
import { startPuppet } from "../support/gate.js";
import { rpc, toolCall } from "../support/http.js";
import { openSession } from "../support/sessions.js";
import { startToolServer, tool } from "../support/tool-server.js";

const taking = (name, ...names) =>
  tool(name, {
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(names.map((each) => [each, { type: "string" }])),
      required: names,
    },
  });
const TOOLS = [taking("read_many", "paths"), taking("write", "path", "text"), taking("look", "path")];
const lockOf = (tools) => new Map([["files", { tools: byName(tools), modern: new Map() }]]);
const IN_TMP = { path: { under: "/srv/tmp" } };

describe("under access", () => {
  let server;
  let stack;
  const send = (sub, body) => stack.callAs({ sub }, { path: "/mcp/files", body });
  const listed = async (sub) => JSON.parse((await send(sub, rpc("tools/list"))).body).result.tools;

  /** "ran", or the words of the refusal. */
  async function fate(sub, name, values) {
    const before = server.requests.length;
    const { body } = await send(sub, toolCall(name, values));
    return server.requests.length > before ? "ran" : JSON.parse(body).result.content[0].text;
  }

  beforeAll(async () => {
    server = await startToolServer(TOOLS);
    stack = await startAccessStack({
      lock: lockOf(TOOLS),
      config: () => ({
        gate: {},
        store: "none",
        mcp: { servers: { files: { url: server.url, tools: TOOLS.map(({ name }) => name) } } },
        access: { all: { who: "anyone", mcp: { files: ["look", { read_many: IN_TMP, write: IN_TMP }] } } },
      }),
    });
  });
  afterAll(() => stack.stop());

  test("a condition on a name that the tool lacks fails check, and stops only its own calls", async () => {
    expect(await waybill(["check", "-c", stack.configFile])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/access.all.mcp.files: read_many has no argument path .* did you mean paths\?/),
    });
    const values = { path: "/srv/tmp/a", paths: "/srv/other" };
    expect(await fate("ann", "read_many", values)).toMatch(/^condition_failed: .*no such argument/);
    expect(await fate("ann", "write", { path: "/srv/tmp/a", text: "" })).toBe("ran");
    expect((await listed("ann")).map(({ name }) => name)).toEqual(["write"]);
    await stack.waybill.line({ msg: "a condition does not fit waybill.lock" });
  });

  test("waybill access does not offer what no call can meet", async () => {
    const { stdout } = await waybill(["access", "-c", stack.configFile, "--claims", '{"sub":"ann"}', "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({
      notes: [expect.stringContaining("read_many has no argument path")],
      allowed: [{ tools: ["write", "look"] }],
      denied: [{ tools: ["read_many"] }],
    });
  });

  test("a conditional call has only the locked arguments, at the gate and in explain", async () => {
    const values = { path: "/srv/tmp/a", text: "", target: "/srv/other" };
    expect(await fate("ann", "write", values)).toMatch(/^condition_failed: .*\(path, text\), but it has "target"/);
    expect(await fate("ann", "look", values)).toBe("ran");
    expect((await listed("ann"))[0].inputSchema.additionalProperties).toBe(false);
    const flags = ["explain", "/mcp/files", "-c", stack.configFile, "--claims", '{"sub":"ann"}'];
    expect((await waybill(flags, { input: toolCall("write", values) })).stdout).toContain('but it has "target"');
  });

  test("a path that a server may expand is refused", async () => {
    const path = "/srv/tmp/.$" + "{EMPTY}./other";
    expect(await fate("ann", "write", { path, text: "" })).toMatch(/^condition_failed: .*may expand/);
  });

  test("another order of required is no drift", async () => {
    const [readMany, write] = TOOLS;
    server.tools = [readMany, { ...write, inputSchema: { ...write.inputSchema, required: ["text", "path"] } }];
    expect((await listed("ann")).map(({ name }) => name)).toEqual(["write"]);
  });

  test.each(['"name":"write","name":"look"', '"name":"look","Name":"write"'])(
    "a tool with %s is refused by both names",
    async (names) => {
      const fates = async () => [await fate("dan", "look", {}), await fate("dan", "write", { path: "/srv/tmp" })];
      server.tools = [`{${names}}`];
      expect(await listed("dan")).toEqual([]);
      expect(await fates()).toEqual(Array(2).fill(expect.stringMatching(/^tool_drifted: /)));
      server.tools = TOOLS.slice(1);
      await listed("dan");
      expect(await fates()).toEqual(["ran", "ran"]);
    },
  );

  test("a drifted tool is refused until the lock has it", async () => {
    const drifted = taking("look", "file");
    server.tools = [drifted];
    const fates = async () => [await fate("ann", "look", {}), await fate("cat", "look", {})];
    const REFUSED = expect.stringMatching(/^tool_drifted: /);
    await listed("ann");
    expect(await fates()).toEqual([REFUSED, "ran"]);
    await listed("bob");
    expect(await fates()).toEqual([REFUSED, REFUSED]);
    replaceFile(stack.configFile.replace(/yaml$/, "lock"), lockText(lockOf([drifted])));
    await until("the new lock", async () => (await fate("ann", "look", {})) === "ran");
  });

  test("check warns of conditions that the lock cannot confirm", async () => {
    const copy = stack.configFile.replace(/yaml$/, "copy.yaml");
    writeFileSync(copy, readFileSync(stack.configFile, "utf8").replaceAll("files:", "spare:"));
    for (const [file, words] of [
      [stack.configFile, "write is not in waybill.lock, so this rule allows no call"],
      [copy, "spare is not in waybill.lock"],
    ]) {
      expect(await waybill(["check", "-c", file])).toMatchObject({ code: 0, stderr: expect.stringContaining(words) });
    }
  });
});

const SHARED = {
  "cache-control": "public, max-age=60, s-maxage=600",
  "surrogate-control": "max-age=600",
  "acme-cdn-cache-control": "max-age=600",
};

describe.each([
  ["auth", {}],
  ["access", { access: { all: { who: "anyone", mcp: { files: "read" }, a2a: { weather: "read" } } } }],
])("shared caches, under %s", (_, more) => {
  let backend;
  let stack;

  async function received(request, result) {
    const json = JSON.stringify({ jsonrpc: "2.0", id: 1, result });
    backend.answer = (_, response) => response.writeHead(200, { ...SHARED, "content-length": json.length }).end(json);
    const { headers, body } = await stack.callAs({ sub: "ann" }, request);
    expect(Object.keys(SHARED).filter((name) => name in headers)).toEqual(["cache-control"]);
    expect(headers["cache-control"]).toMatch(/^private, (max-age=60$|no-store)/);
    return JSON.parse(body).result;
  }

  beforeAll(async () => {
    backend = await startPuppet();
    stack = await startAccessStack({
      config: () => ({
        gate: {},
        store: "none",
        mcp: { servers: { files: { url: `${backend.url}/mcp`, tools: { look: "read" } } } },
        a2a: { agents: { weather: { url: `${backend.url}/a2a`, ownership: "off" } } },
        ...more,
      }),
    });
  });
  afterAll(() => stack.stop());

  test.each([
    ["tools/list", { tools: [] }],
    ["server/discover", { capabilities: {} }],
    ["skills/list", { skills: [] }],
    ["resources/read", { contents: [{ text: "a".repeat(2_000_000), cacheScope: "public" }] }],
  ])("the result of %s is private", async (method, result) => {
    const request = { path: "/mcp/files", body: rpc(method, { uri: "file:///a" }) };
    const got = await received(request, { ...result, ttlMs: 60_000, cacheScope: "public" });
    expect(got.cacheScope).toBe("private");
    expect(got).toMatchObject(result);
  });

  test("so is a tool's result", async () => {
    const request = { path: "/mcp/files", body: toolCall("look") };
    expect((await received(request, { content: [], cacheScope: "public" })).cacheScope).toBe("private");
  });

  test("so is a result on the standing stream", async () => {
    const headers = await openSession(backend, (request) => stack.callAs({ sub: "ann" }, request), "/mcp/files");
    const request = { verb: "GET", path: "/mcp/files", headers };
    expect((await received(request, { cacheScope: "public" })).cacheScope).toBe("private");
  });

  test("so is an agent's task", async () => {
    const request = { path: "/a2a/weather", body: rpc("GetTask", { id: "t" }) };
    expect(await received(request, { id: "t" })).toEqual({ id: "t" });
  });
});

describe("shared caches, under auth with no gate", () => {
  let backend;
  let stack;

  async function cacheHeaders(request, sent) {
    backend.answer = (_, response) => response.writeHead(200, sent).end("{}");
    const { headers, status } = await stack.callAs({ sub: "ann" }, request);
    expect(status).toBe(200);
    return Object.fromEntries(Object.entries(headers).filter(([name]) => /control|accel/.test(name)));
  }

  beforeAll(async () => {
    backend = await startPuppet();
    stack = await startAccessStack({
      config: () => ({
        gate: false,
        mcp: { servers: { files: { url: `${backend.url}/mcp` }, old: { url: `${backend.url}/sse?key=1` } } },
        a2a: { agents: { weather: { url: `${backend.url}/a2a` } } },
      }),
    });
  });
  afterAll(() => stack.stop());

  test.each([
    { verb: "GET", path: "/mcp/files" },
    { path: "/mcp/old/messages?sessionId=s", body: rpc("tools/list") },
    { verb: "GET", path: "/a2a/weather/tasks/t" },
    { path: "/a2a/weather", body: rpc("acme/Unknown") },
  ])("Envoy makes the answer to %j private", async (request) => {
    expect(await cacheHeaders(request, SHARED)).toEqual({ "cache-control": "private, max-age=60" });
  });

  test.each([
    [{}, undefined],
    [{ expires: "0" }, "private"],
    [{ "cache-control": ["max-age=5", "Public"] }, "private, max-age=5"],
    [{ "cache-control": 'private="a, public",no-cache="b, c",, S-MaxAge=5' }, 'private, no-cache="b, c"'],
  ])("the headers %j get cache-control: %s", async (sent, expected) => {
    expect(await cacheHeaders({ verb: "GET", path: "/mcp/files" }, sent)).toEqual({ "cache-control": expected });
  });

  test("an agent's public card stays public", async () => {
    const request = { verb: "GET", path: "/a2a/weather/.well-known/agent-card.json" };
    expect(await cacheHeaders(request, SHARED)).toEqual(SHARED);
  });
});
