// What a caller is shown of a server's lists.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { mcpSteps } from "../../dist/gate/mcp/steps.js";
import { rpc, toolCall } from "../support/http.js";
import { holdSession } from "../support/sessions.js";
import { gateWith, ISSUER } from "./calls.js";

const MAX_BODY_BYTES = 200_000;
const auth = { issuer: ISSUER, jwks: `${ISSUER}/jwks` };
const settings = {
  publicUrl: "https://agents.example",
  maxBodyBytes: MAX_BODY_BYTES,
  auth,
  gate: {},
  approvals: {},
  mcp: {
    servers: {
      files: {
        url: "http://files/mcp",
        tools: { get: "read", "get.all": "read", secret: "write" },
        prompts: ["get", "sum"],
      },
      guarded: { url: "http://guarded/mcp", tools: { undo: { approval: { role: "approver" } }, secret: "write" } },
    },
  },
  access: {
    bots: {
      who: { sub: "bot" },
      mcp: { files: { tools: ["get"], prompts: ["sum"] }, guarded: [{ undo: { n: { max: 3 } } }] },
    },
    readers: { who: { sub: "reader" }, mcp: { files: "read" } },
  },
};
const gate = await gateWith(settings, McpReader);
await holdSession(gate, mcpSteps, "bot", "/mcp/files", "s");
const observing = await gateWith({ ...settings, auth: { ...auth, mode: "observe" } }, McpReader);

const posting = (body, headers = {}) => ({ path: "/mcp/files", body, headers });
const getting = (headers) => ({ verb: "GET", path: "/mcp/files", headers });
const LISTING = posting(rpc("tools/list"));
const reply = (result) =>
  `{"jsonrpc":"2.0","id":1,"result":${typeof result === "string" ? result : JSON.stringify(result)}}`;
const named = (...names) => names.map((name) => ({ name }));
const event = (json) => `id: 7\r\nevent: message\r\ndata:${json}\r\n\r\n`;

const ALL = reply({ tools: named("get", "get.all", "secret", "unlisted", "GET", "other") });
const OWN = reply({ tools: named("get") });

async function shown(text, request = LISTING, who = "bot", chunkBytes = Infinity) {
  return (await gate.begin(mcpSteps, who, request)).answer(text, 200, chunkBytes);
}

test.each([
  ["bot", "tools/list", { tools: named("get", "get.all", "sum") }, { tools: named("get") }],
  ["reader", "tools/list", { tools: named("get", "get.all", "secret") }, { tools: named("get", "get.all") }],
  ["bot", "tools/list", { tools: named("secret"), nextCursor: "2" }, { tools: [], nextCursor: "2" }],
  ["bot", "tools/list", { tools: null }, { tools: null }],
  ["bot", "prompts/list", { prompts: named("get", "sum") }, { prompts: named("sum") }],
  ["bot", "resources/list", { resources: named("get"), nextCursor: "file:///b" }, { resources: [] }],
  ["bot", "resources/templates/list", { resourceTemplates: named("get") }, { resourceTemplates: [] }],
  ["reader", "resources/list", { resources: named("a"), nextCursor: "b" }, { resources: named("a"), nextCursor: "b" }],
  ["reader", "resources/templates/list", { resourceTemplates: named("a") }, { resourceTemplates: named("a") }],
])("%s asks for %s, which has %j", async (who, method, sent, expected) => {
  expect(await shown(reply(sent), posting(rpc(method)), who)).toBe(reply(expected));
});

test.each([
  ["its own call", LISTING],
  ["a call whose id is too long to label", posting(rpc("prompts/list", {}, "x".repeat(300)))],
  ["another call with the same id", posting(toolCall("get"))],
  ["a resumed stream", getting({ "mcp-session-id": "s", "last-event-id": "unknown" })],
  ["the session's stream", getting({ "mcp-session-id": "s" })],
  ["HTTP+SSE", getting({})],
])("a list is filtered in answer to %s, however it is cut into chunks", async (_, request) => {
  const progress = event(rpc("notifications/progress"));
  const forms = [(json) => json, (json) => `[${json}]`, (json) => `: hello\n\n${progress}${event(json)}`];
  for (const form of forms) {
    for (const chunkBytes of [1, 7, Infinity])
      expect(await shown(form(ALL), request, "bot", chunkBytes)).toBe(form(OWN));
  }
});

test("the address that opens HTTP+SSE passes", async () => {
  const endpoint = `event: endpoint\ndata: /mcp/files/messages?sessionId=${"0".repeat(100)}\n\n`;
  expect(await shown(endpoint + event(ALL), getting({}), "bot", 9)).toBe(endpoint + event(OWN));
});

test("what stays keeps its text", async () => {
  const tool =
    '{ "description": "é\\u00e9", "n\\u0061me": "g\\u0065t", "inputSchema": {"maximum": 9223372036854775807} }';
  const received = await shown(
    `\ufeff {\r\n "result": {"tools": [ {"name": "secret"},\r\n ${tool} ], "_meta": {"n": 1.0}}}`,
  );
  expect(received).toBe(`\ufeff {"result":{"tools":[${tool}],"_meta":{"n": 1.0}}}`);
});

test("any list comes out as filtering its parsed form would leave it", async () => {
  const entry = fc.record({ a: fc.jsonValue(), name: fc.constantFrom("get", "secret", "", 1), tools: fc.jsonValue() });
  const property = fc.asyncProperty(
    fc.array(entry),
    fc.nat(2),
    // Each held chunk counts against the size limit, so smaller ones would exceed it.
    fc.integer({ min: 20, max: 99 }),
    async (tools, indent, size) => {
      const sent = JSON.stringify({ id: 1, result: { tools } }, null, indent);
      const expected = JSON.parse(sent).result.tools.filter(({ name }) => name === "get");
      expect(JSON.parse(await shown(sent, LISTING, "bot", size)).result.tools).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100, endOnFailure: true });
});

describe("it fails closed", () => {
  test.each([
    '"secret"',
    "{}",
    '{"name":["get"]}',
    '{"name":"secret","name":"get"}',
    '{"name":"get","Name":"secret"}',
    '{"NAME":"get"}',
    '[{"name":"get"}]',
  ])("the entry %s is left out", async (entry) => {
    expect(await shown(reply(`{"tools":[${entry},{"name":"get"}]}`))).toBe(OWN);
  });

  test.each([
    '{"result":{"tools":[{"name":"secret"}],"tools":1}}',
    '{"result":{"tools":[{"name":"secret"}]},"result":{}}',
    '{"Result":{"TOOLS":[{"name":"secret"}]}}',
    '{"method":"ping","result":{"t\\u006fols":[{"name":"secret"}]}}',
    '[[{"result":{"tools":[{"name":"secret"}]}}]]',
    '{"result":{}}{"result":{"tools":[{"name":"secret"}]}}',
  ])("no reading of %s finds the hidden tool", async (sent) => {
    for (const request of [LISTING, posting(toolCall("get"))]) {
      expect(await shown(sent, request)).not.toContain("secret");
    }
  });

  test.each([
    ["invalid JSON", reply('{"tools":[{"name":"get",}]}')],
    ["a list that is cut off", ALL.slice(0, -2)],
    ["a list that is an object", reply({ tools: { secret: {} } })],
    ["a result that is a list", reply(named("secret"))],
    ["text", "secret, get"],
    ["UTF-16", Buffer.from(ALL, "utf16le")],
    ["a list over maxBodyBytes", reply({ tools: named("get", "s".repeat(MAX_BODY_BYTES)) })],
  ])("%s is withheld", async (_, sent) => {
    for (const size of [4096, Infinity]) expect(await shown(sent, LISTING, "bot", size)).toBe("reply_withheld");
  });

  test("a list at the end of a long result, whose start has passed, is cut off", async () => {
    const sent = reply({ content: "a".repeat(100_000), tools: named("secret") });
    expect(await shown(sent, posting(toolCall("get")), "bot", 4096)).toMatch(/^\{"jsonrpc.*areply_withheld$/);
  });
});

test("a result that is no list passes as it is, at any size", async () => {
  const content = { structuredContent: { tools: named("secret") }, content: "a".repeat(MAX_BODY_BYTES) };
  const sent = event(` ${reply(content)}`);
  for (const request of [posting(toolCall("get")), getting({ "mcp-session-id": "s", "last-event-id": "unknown" })]) {
    for (const size of [4096, Infinity]) expect(await shown(sent, request, "bot", size)).toBe(sent);
  }
  const error = '{ "id": 1, "error": { "code": -32601, "message": "No prompts" } }';
  expect(await shown(error, posting(rpc("prompts/list")))).toBe(error);
});

test("no cache may keep a list, even one that lost nothing", async () => {
  const uncached = reply({ tools: named("get"), cacheScope: "private", ttlMs: 0 });
  const modern = posting(rpc("tools/list"), { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/list" });
  expect(await shown(reply({ ttlMs: 60_000, cacheScope: "public", tools: named("get") }))).toBe(uncached);
  expect(await shown(OWN, modern)).toBe(uncached);
});

test("one edit hides a tool, states conditions and adds approvalId", async () => {
  const tools = [{ name: "secret" }, { name: "undo", inputSchema: { properties: { n: { type: "integer" } } } }];
  const { result } = JSON.parse(await shown(reply({ tools }), { ...LISTING, path: "/mcp/guarded" }));
  const properties = { n: { maximum: 3 }, approvalId: { type: "string" } };
  expect(result.tools).toMatchObject([{ name: "undo", inputSchema: { properties, required: ["n"] } }]);
});

test("under auth.mode: observe, a list stays whole", async () => {
  expect(await (await observing.begin(mcpSteps, "bot", LISTING)).answer(ALL)).toBe(ALL);
});

test.each([
  [false, LISTING],
  [false, getting({})],
  [false, getting({ "mcp-session-id": "s", "last-event-id": "unknown" })],
  [true, getting({ "mcp-session-id": "s" })],
])("at shutdown, leaving is %s for %j", async (expected, request) => {
  expect((await gate.begin(mcpSteps, "bot", request)).runner.mayLeave(true)).toBe(expected);
});
