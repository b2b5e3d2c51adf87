// MCP replies that the gate edits or records: exact values, large results, odd framing, and resumed streams.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { gzipSync } from "node:zlib";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { serve, until } from "../harness/processes.js";
import { AGENT, approvalSettings, steps } from "../support/approvals.js";
import { waybill } from "../support/cli.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { receive, rpc, toolCall } from "../support/http.js";
import { startPostgres } from "../support/postgres.js";
import { openSession } from "../support/sessions.js";
import { metricsOf } from "../support/stack.js";

const TOOLS = "/mcp/control-plane";
const SSE = { "content-type": "text/event-stream" };
const BIG = "9007199254740993";
const [puppet, postgres] = [await startPuppet(), await startPostgres()];
let gate: Gate;

const result = (json) => `{"jsonrpc":"2.0","id":1,"result":${json}}`;
const DONE = result('{"content":[]}');
const LIST = result(
  '{"tools":[{"name":"rollback_deploy","inputSchema":{"properties":{"n":{"maximum":9223372036854775807}}}}]}',
);
const EDITED = /"n":\{"maximum":9223372036854775807\},"approvalId":\{"type":"string"/;

function answer(body, headers = {}) {
  puppet.answer = (_, response) => response.writeHead(200, headers).end(body);
}

const outcomes = async (...flags) => (await gate.audit(...flags)).flatMap(({ outcome }) => outcome ?? []);
const approved = async () => {
  const values = { call: randomUUID() };
  const id = await steps(gate).approved({ arguments: values });
  return { id, redeem: (more = {}) => steps(gate).redeem(id, { values, ...more }) };
};

/** The official server, whose tool closes its stream before it answers. */
async function startPollingServer() {
  const events = [];
  const eventStore = {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    async replayEventsAfter(id, { send }) {
      const { stream } = events[id - 1];
      for (const [index, event] of events.entries())
        if (index >= id && event.stream === stream) await send(String(index + 1), event.message);
      return stream;
    },
  };
  const server = new McpServer({ name: "polling", version: "1" });
  let runs = 0;
  server.registerTool("slow", {}, async ({ closeSSEStream }) => {
    closeSSEStream();
    return { content: [{ type: "text", text: `run ${++runs}` }] };
  });
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore,
    retryInterval: 50,
  });
  await server.connect(transport);
  return serve(createServer((request, response) => transport.handleRequest(request, response)).unref());
}

/** Answers over HTTP/2 with the body that the query names, and then trailers. */
function startTrailingServer() {
  const server = createHttp2Server((request, response) => {
    response.addTrailers({ checksum: "1" });
    response.writeHead(200, SSE).end(new URL(request.url, "http://server").searchParams.get("body"));
  });
  return serve(server.unref());
}

beforeAll(async () => {
  const settings = approvalSettings(puppet.url);
  const approval = { role: "deploy-approver" };
  Object.assign(settings.mcp.servers, {
    fields: { url: `${puppet.url}/fields`, tools: { read: { access: "read", audit: ["n", "app/name", "🙂"] } } },
    polling: { url: await startPollingServer(), tools: { slow: { approval } } },
    trailing: { url: await startTrailingServer(), tools: { rollback_deploy: { approval } } },
  });
  const overHttp2 = ({ clusters }) =>
    Object.assign(
      clusters.find(({ name }) => name === "mcp.trailing"),
      { typed_extension_protocol_options: clusters[0].typed_extension_protocol_options },
    );
  gate = await startGate(
    { ...settings, gate: { ...settings.gate, resumeWithin: "3s" }, store: await postgres.database() },
    { replicas: 2, patch: overHttp2 },
  );
});

afterAll(() => gate.stop().then(postgres.stop));

describe("a tool list", () => {
  const list = (id = 1) => gate.as(AGENT, { path: TOOLS, body: rpc("tools/list", {}, id) });

  test.each([
    ["JSON", LIST, {}],
    ["JSON typed as a stream", LIST, SSE],
    ["a stream typed as JSON", `data: ${LIST}\n\n`, {}],
    ["a batch", `[${LIST}]`, {}],
    ["gzip", gzipSync(LIST), { "content-encoding": "gzip" }],
  ])("in %s gains approvalId, and keeps its numbers", async (_, body, headers) => {
    answer(body, headers);
    expect((await list()).body).toMatch(EDITED);
  });

  test("keeps an id line that follows its data", async () => {
    answer(`event: message\ndata: ${LIST}\nid: 7\n\n`, SSE);
    expect((await list()).body).toMatch(/^event: message\ndata: .*approvalId.*\nid: 7\n\n$/);
  });

  test("is edited under an id too long for the label stage to read", async () => {
    answer(LIST);
    expect((await list("x".repeat(300))).body).toMatch(EDITED);
  });

  test("is withheld if it cannot be read", async () => {
    answer(`data: ${LIST.replace("9223372036854775807", "Infinity")}\n\n`, SSE);
    expect((await list()).body).toMatch(/^event: message\ndata: (?!.*rollback_deploy).*reply_withheld/);
  });
});

describe("a response that ends in trailers", () => {
  const list = async (body) =>
    receive(gate.envoy.url, {
      path: `/mcp/trailing?${new URLSearchParams({ body })}`,
      body: rpc("tools/list"),
      headers: await gate.bearer(AGENT),
    });

  test("loses nothing of a last event that has no blank line", async () => {
    expect(await list(`data: ${LIST}\n`)).toMatchObject({ isCut: false, body: expect.stringMatching(EDITED) });
  });

  test("nor of a keep-alive", async () => {
    expect(await list("data: ping\nid: 9\n")).toMatchObject({ isCut: false, body: "data: ping\nid: 9\n" });
  });

  test("fails, and does not end as if it were whole, in the middle of a document", async () => {
    const { isCut, status, body } = await list(`data: ${LIST.slice(0, -1)}`);
    expect([isCut || status === 502, body.includes("rollback_deploy")]).toEqual([true, false]);
  });
});

describe("the trail", () => {
  test("has the digits of each field, under any spelling of its name", async () => {
    const fields = String.raw`{ "n": ${BIG}, "app\/name": [1.0], "🙂": 1 }`;
    answer(result(`{"structuredContent":${fields}}`));
    const body = toolCall("read", "?").replace('"?"', fields);
    await gate.as(AGENT, { path: "/mcp/fields", body, headers: { baggage: "incident=digits" } });
    const { stdout } = await waybill(["audit", "--json", "--config", gate.configFile, "--incident", "digits"]);
    const recorded = `{"n":${BIG},"app/name":[1.0],"🙂":1}`;
    expect(stdout).toContain(`"details":{"arguments":${recorded},"result":${recorded}}`);
  });

  test("has the fields of a result that is larger than maxBodyBytes", async () => {
    const body = result(`{"content":["${"x".repeat(17_000_000)}"],"structuredContent":{"n":1}}`);
    answer(body);
    const reply = await gate.as(AGENT, {
      path: "/mcp/fields",
      body: toolCall("read"),
      headers: { baggage: "incident=large" },
    });
    expect(reply.body === body).toBe(true);
    expect(await gate.audit("--incident", "large")).toMatchObject([{ outcome: "ok", details: { result: { n: 1 } } }]);
  });

  test("knows a result whose structuredContent is a long array", async () => {
    answer(result(`{"structuredContent":[${Array(12_000).fill('{"n":1}')}]}`));
    expect((await gate.as(AGENT, { path: "/mcp/fields", body: toolCall("read") })).log.mcp_outcome).toBe("ok");
  });

  test.each([1.1, 3])("knows a result of %d MiB that was delivered, and a retry is told that it ran", async (size) => {
    const body = result(`{"content":["${"x".repeat(size * 2 ** 20)}"]}`);
    answer(body);
    const { id, redeem } = await approved();
    expect([(await redeem()).body === body, await outcomes("--approval", id)]).toEqual([true, ["ok"]]);
    expect((await redeem()).json.result.content[0].text).toMatch(/^approval_result_not_stored: The call has run/);
  });

  test.each([
    ["compressed", gzipSync(DONE), { "content-encoding": "gzip" }],
    ["a batch", `[${rpc("ping")},${DONE}]`, {}],
    ["a stream typed as JSON", `data: ${DONE}\n\n`, {}],
  ])("knows a result that is %s, and a retry gets it", async (_, body, headers) => {
    answer(body, headers);
    const { id, redeem } = await approved();
    await redeem();
    expect([await outcomes("--approval", id), (await redeem()).body]).toEqual([["ok"], DONE]);
  });
});

describe("a stream that is resumed", () => {
  const inSession = (session) => ({ "mcp-session-id": session, "mcp-protocol-version": "2025-11-25" });
  const resume = (session, eventId, { who = AGENT, path = TOOLS } = {}) =>
    gate.as(who, { verb: "GET", path, headers: { ...inSession(session), "last-event-id": eventId } });

  const opened = async () => (await openSession(puppet, (request) => gate.as(AGENT, request), TOOLS))["mcp-session-id"];

  async function suspended() {
    const session = await opened();
    const { id, redeem } = await approved();
    answer("id: first\ndata:\n\n", SSE);
    await redeem({ headers: inSession(session) });
    return { id, redeem, session };
  }

  test("by the official client, from the official server, gives its call an outcome and a stored result", async () => {
    const client = new Client({ name: "agent", version: "1" });
    const requestInit = { headers: await gate.bearer(AGENT) };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${gate.envoy.url}/mcp/polling`), { requestInit }));
    const approvalId = await steps(gate).approved({ server: "polling", tool: "slow", arguments: {} });
    for (const _ of ["first", "retry"])
      expect((await client.callTool({ name: "slow", arguments: { approvalId } })).content[0].text).toBe("run 1");
    await client.close();
    expect(await outcomes("--approval", approvalId)).toEqual(["ok"]);
    expect(await gate.envoy.line({ mcp_method: "stream", approval_id: approvalId })).toMatchObject({
      mcp_outcome: "ok",
    });
  });

  test("again and again, through either replica, has one outcome", async () => {
    const { id, redeem, session } = await suspended();
    puppet.answer = (_, response) => response.writeHead(409).end('{"jsonrpc":"2.0","error":{"code":-32000},"id":null}');
    await resume(session, "first");
    expect((await redeem()).log.reason).toBe("approval_running");
    answer("data:\nid: second\n\n", SSE);
    await resume(session, "first");
    answer(`id: third\ndata: ${DONE}\n\n`, SSE);
    for (const eventId of ["second", "second", "first"]) await resume(session, eventId);
    expect([(await redeem()).body, await outcomes("--approval", id)]).toEqual([DONE, ["approval_running", "ok"]]);
    for (const replica of gate.waybills)
      expect(Object.keys(await metricsOf(replica)).join()).toContain("waybill_gate_outcomes_total");
  });

  test("while the first still looks open has one outcome", async () => {
    const session = await opened();
    const { id, redeem } = await approved();
    let first;
    puppet.answer = (_, response) => {
      first = response.writeHead(200, SSE);
      first.write("id: first\ndata:\n\n");
    };
    const calling = redeem({ headers: inSession(session) });
    await until("the call", () => first);
    answer(`data: ${DONE}\n\n`, SSE);
    await until("the result", async () => (await resume(session, "first")).log.mcp_outcome);
    first.end();
    await calling;
    expect([(await redeem()).body, await outcomes("--approval", id)]).toEqual([DONE, ["ok"]]);
  });

  test("by another caller, session or server is not that call's, which is lost until its result comes", async () => {
    const { id, redeem, session } = await suspended();
    answer(`data: ${result('{"isError":true}')}\n\n`, SSE);
    await resume(session, "first", { who: { ...AGENT, sub: "someone-else" } });
    await resume(session, "first", { path: "/mcp/staging" });
    await resume(await opened(), "first");
    await until("the loss", async () => (await outcomes("--approval", id)).length > 0);
    expect([await outcomes("--approval", id), (await redeem()).log.reason]).toEqual([["lost"], "approval_lost"]);

    answer(`data: ${DONE}\n\n`, SSE);
    await resume(session, "first");
    expect([(await redeem()).body, await outcomes("--approval", id)]).toEqual([DONE, ["lost", "approval_lost", "ok"]]);
  });

  test.each([
    ["of a call that the gate knows", "first", "ok"],
    ["of one that it does not", "unknown", undefined],
  ])("has its tool list edited, for the stream %s", async (_, eventId, outcome) => {
    const session = await opened();
    answer("id: first\ndata:\n\n", SSE);
    await gate.as(AGENT, { path: TOOLS, body: rpc("tools/list"), headers: inSession(session) });
    answer(`data: ${LIST}\n\n`, SSE);
    const { body, log } = await resume(session, eventId);
    expect([body, log.mcp_outcome ?? undefined]).toEqual([expect.stringMatching(EDITED), outcome]);
  });
});
