// Large bodies and replies in the gate: it is sent only the bodies that it reads, and replies share its room.
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchPath } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { startPuppet } from "../support/gate.js";
import { receive, rpc, toolCall } from "../support/http.js";

const BOT = { sub: "bot" };
const PADDING = "x".repeat(700_000);
const puppet = await startPuppet();
const reply = (result) => JSON.stringify({ jsonrpc: "2.0", id: 1, result });

const config = (more) => () => ({
  gate: {},
  store: scratchPath("waybill.db"),
  mcp: { servers: { files: { url: `${puppet.url}/mcp`, tools: { get: "read", put: "write", secret: "write" } } } },
  a2a: { agents: { weather: { url: `${puppet.url}/a2a` } } },
  access: { bots: { who: BOT, mcp: { files: ["get", { put: { n: { max: 3 } } }] }, a2a: { weather: "write" } } },
  ...more,
});

function withoutOverrides({ manager }) {
  for (const { typed_config } of manager.http_filters) delete typed_config.allow_mode_override;
}

describe.each([
  ["as it is printed", undefined],
  ["that allows no mode override", withoutOverrides],
])("behind an Envoy %s", (_, patch) => {
  let stack: AccessStack;
  beforeAll(async () => {
    stack = await startAccessStack({ config: config({}), patch });
    puppet.answer = (_, response) => response.end(reply({ isError: true }));
  });
  afterAll(() => stack.stop());

  async function bytesSentToGate() {
    const stats = await (await fetch(`${stack.envoy.admin}/stats?filter=gate.upstream_cx_tx_bytes_total`)).text();
    return Number(stats.split(": ")[1]);
  }

  async function calling(body, trailers?) {
    const before = await bytesSentToGate();
    const { log } = await stack.callAs(BOT, { path: "/mcp/files", body, trailers });
    return {
      hasRun: puppet.requests.splice(0).some((request) => request.body === body),
      outcome: log.mcp_outcome,
      gateGotBody: (await bytesSentToGate()) - before > PADDING.length,
    };
  }

  test.each([undefined, { checksum: "1" }])(
    "a call that its labels decide has its outcome (trailers: %j)",
    async (trailers) => {
      const expected = { hasRun: true, outcome: "tool_error", gateGotBody: patch !== undefined };
      expect(await calling(toolCall("get", { PADDING }), trailers)).toEqual(expected);
    },
  );

  test("a call with conditions is judged by its body", async () => {
    expect(await calling(toolCall("put", { PADDING, n: 3 }))).toMatchObject({ hasRun: true, gateGotBody: true });
    expect(await calling(toolCall("put", { PADDING, n: 4 }))).toMatchObject({ hasRun: false, gateGotBody: true });
  });

  test("a notification arrives whole, though without access the gate leaves after its headers", async () => {
    const open = await startAccessStack({ config: config({ access: undefined }), patch });
    const body = JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized", params: { PADDING } });
    const { status } = await open.callAs(BOT, { path: "/mcp/files", body });
    expect([status, puppet.requests.splice(0).map((request) => request.body === body)]).toEqual([200, [true]]);
    await open.stop();
  });
});

test("replies that together exceed maxHeldBytes many times all arrive", async () => {
  const stack = await startAccessStack({ config: config({ maxHeldBytes: 2_000_000, gate: { audit: true } }) });
  const shown = { name: "get", description: PADDING };
  const result = reply({ content: [PADDING] });
  const task = reply({ task: { artifacts: [PADDING], id: "t", contextId: "c" } });
  const kinds = [
    { path: "/mcp/files", body: toolCall("get"), sent: result, expected: result },
    { path: "/mcp/files", body: toolCall("get"), sent: gzipSync(result), expected: result },
    {
      path: "/mcp/files",
      body: rpc("tools/list"),
      sent: reply({ tools: [shown, { name: "secret" }] }),
      expected: reply({ tools: [shown] }),
    },
    { path: "/a2a/weather", body: rpc("SendMessage", { message: {} }), sent: task, expected: task },
  ];
  const calls = [...kinds, ...kinds, ...kinds, ...kinds];

  // No reply begins before all the calls have run, and each comes in two halves.
  const running = [];
  puppet.answer = ({ headers }, response) => {
    running.push({ response, sent: calls[headers["x-call"]].sent });
    if (running.length < calls.length) return;
    for (const { response, sent } of running) {
      response.writeHead(200, typeof sent === "string" ? {} : { "content-encoding": "gzip" });
      response.write(sent.slice(0, sent.length / 2));
      setTimeout(() => response.end(sent.slice(sent.length / 2)), 200);
    }
  };
  const areWhole = calls.map(async ({ path, body, expected }, index) => {
    const headers = { ...(await stack.signer.bearer(path, BOT)), "x-call": String(index) };
    return (await receive(stack.envoy.url, { path, body, headers })).body === expected;
  });
  expect(await Promise.all(areWhole)).toEqual(calls.map(() => true));
  await stack.stop();
});
