// What becomes of calls and replies while the gate has no room.
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { GateExchange } from "../../dist/gate/exchange.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { gateWith, ISSUER } from "./calls.js";

const { config, services } = await gateWith(
  {
    publicUrl: "https://agents.example",
    auth: { issuer: ISSUER, jwks: `${ISSUER}/jwks` },
    gate: {},
    mcp: { servers: { files: { url: "http://files/mcp", tools: { get: "read" } } } },
    access: { bots: { who: { sub: "bot" }, mcp: { files: "read" } } },
  },
  McpReader,
);
const { budget, reading } = services;

const CALL = { mcp_method: "tools/call", mcp_toolname: "get", mcp_task: "none" };
const LIST = { mcp_method: "tools/list", mcp_task: "none" };
const PADDING = "x".repeat(200_000);
const RESULT = Buffer.from(`{"id":1,"result":{"content":["${PADDING}"]}}`);
const START_OF_LIST = Buffer.from(`{"id":1,"result":{"tools":[{"name":"get","description":"${PADDING}`);

/** What other calls have of each. */
const others = new Map([budget, reading].map((room) => [room, { bytes: 0 }]));
const fill = (room) => room.waitFor(others.get(room), 2 * config.maxHeldBytes);
const free = (room) => room.release(others.get(room));
const opened = [];

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(async () => {
  for (const exchange of opened.splice(0)) exchange.closed();
  for (const room of [budget, reading]) free(room);
  await setImmediate();
  vi.useRealTimers();
  expect([budget.held, reading.held]).toEqual([0, 0]);
});

async function begin(labels) {
  const written = { mcp_servername: "files", mcp_access: "read", rpc_id: "1", ...labels };
  const claims = { iss: ISSUER, aud: "https://agents.example/mcp/files", sub: "bot" };
  const askForTime = vi.fn();
  const exchange = new GateExchange(config, services, askForTime);
  opened.push(exchange);
  const answer = await exchange.headers(
    { headers: new Map([[":path", "/mcp/files"]]), continues: true, buffered: true },
    { streamsResponse: true, metadata: (namespace) => (namespace === "waybill" ? written : claims) },
  );
  return { exchange, askForTime, verdict: answer.localReply?.reason ?? "forwarded" };
}

/** `answer` is undefined for as long as the chunk waits. */
async function replying(labels, chunk, headers = {}) {
  const { exchange, askForTime } = await begin(labels);
  await exchange.response.headers(new Map(Object.entries({ ":status": "200", ...headers })), false);
  const reply = { exchange, askForTime, answer: undefined, answered: exchange.response.chunk(chunk, false) };
  reply.answered.then((answer) => Object.assign(reply, { answer }));
  await setImmediate();
  return reply;
}

test.each([
  ["a large result", RESULT, {}],
  ["a small one that may decompress to a large one", gzipSync(RESULT), { "content-encoding": "gzip" }],
])("%s waits for its turn, and is then read", async (_, chunk, headers) => {
  await fill(reading);
  const reply = await replying(CALL, chunk, headers);
  vi.advanceTimersByTime(1);
  expect([reply.answer, reading.delayMs]).toEqual([undefined, 1]);
  free(reading);
  expect(await reply.answered).toMatchObject({ notes: { mcp_outcome: "ok" } });
});

test("once replies have waited for long, a new call is refused before it runs", async () => {
  await fill(reading);
  await replying(CALL, RESULT);
  expect((await begin(CALL)).verdict).toBe("forwarded");
  vi.advanceTimersByTime(3000);
  expect((await begin(CALL)).verdict).toBe("overloaded");
  free(reading);
  expect((await begin(CALL)).verdict).toBe("forwarded");
});

test("Envoy is asked for more time only for a reply that goes on waiting", async () => {
  const read = await replying(CALL, RESULT);
  await fill(reading);
  const waiting = await replying(CALL, RESULT);
  vi.advanceTimersByTime(9000);
  expect([read, waiting].map(({ askForTime }) => askForTime.mock.calls.length)).toEqual([0, 1]);
});

test("a list waits for room to be held, and keeps only as much as it takes", async () => {
  await fill(budget);
  const list = await replying(LIST, gzipSync(START_OF_LIST), { "content-encoding": "gzip" });
  expect(list.answer).toBeUndefined();
  free(budget);
  expect((await list.answered).body).toHaveLength(0);
  expect(budget.held).toBeGreaterThanOrEqual(START_OF_LIST.length);
  expect(budget.held).toBeLessThan(START_OF_LIST.length + 1000);
});

test("replies that fill the room for holding stop further lists, and no tool call", async () => {
  await fill(budget);
  const list = await replying(LIST, START_OF_LIST);
  vi.advanceTimersByTime(3000);
  expect((await begin(LIST)).verdict).toBe("overloaded");
  expect((await replying(CALL, RESULT)).answer).toMatchObject({ notes: { mcp_outcome: "ok" } });
  vi.advanceTimersByTime(30_000);
  expect((await list.answered).localReply.reason).toBe("overloaded");
});

test("a call that ends while its next message waits takes no room afterwards", async () => {
  await fill(budget);
  const { exchange } = await replying(LIST, Buffer.from("{"));
  const room = exchange.makeRoom(1_000_000);
  opened.pop().closed();
  await room;
  free(budget);
  expect([budget.held, reading.held]).toEqual([0, 0]);
});
