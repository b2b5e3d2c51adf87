// Sessions with the official server, and over time: expiry, outages and keys.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { fetchWith } from "../harness/clients.js";
import { scratchFile, scratchPath, serve, until } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { DONE } from "../support/approvals.js";
import { startGate, startPuppet } from "../support/gate.js";
import { rpc, toolCall } from "../support/http.js";
import { startPostgres } from "../support/postgres.js";
import { opening, openSession, openStream } from "../support/sessions.js";

const PATH = "/mcp/files";
const tools = ["look", "payroll"];
const newKey = () => ({ file: scratchFile("seal.key", randomUUID()) });

function startOfficialServer() {
  const transports = new Map();
  async function connected(transport) {
    const server = new McpServer({ name: "files", version: "1" });
    for (const name of tools) server.registerTool(name, {}, () => ({ content: [{ type: "text", text: name }] }));
    await server.connect(transport);
    return transport;
  }
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://files");
    if (pathname === "/sse") {
      const transport = new SSEServerTransport("/messages", response);
      return transports.set(transport.sessionId, transport) && connected(transport);
    }
    if (pathname === "/messages")
      return transports.get(searchParams.get("sessionId")).handlePostMessage(request, response);
    const fresh = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, fresh),
    });
    const transport = transports.get(request.headers["mcp-session-id"]) ?? (await connected(fresh));
    await transport.handleRequest(request, response);
  });
  return serve(server.unref());
}

test.each([
  ["a store", { store: scratchPath("waybill.db") }],
  ["no store", { store: "none", gate: { sealKey: newKey() } }],
])("with %s and auth, the official client has its session of either transport to itself", async (_, settings) => {
  const url = await startOfficialServer();
  const stack = await startAccessStack({
    replicas: 2,
    config: () => ({
      errors: "in-band",
      mcp: {
        servers: { files: { url: `${url}/mcp`, tools }, old: { url: `${url}/sse`, messages: "/messages", tools } },
      },
      access: {
        hers: { who: { sub: "alice" }, mcp: { files: "write", old: "write" } },
        his: { who: { sub: "bob" }, mcp: { files: ["look"], old: ["look"] } },
      },
      ...settings,
    }),
  });
  onTestFinished(stack.stop);

  for (const [path, Transport] of [
    [PATH, StreamableHTTPClientTransport],
    ["/mcp/old", SSEClientTransport],
  ] as const) {
    const client = new Client({ name: "alice", version: "1" });
    const fetch = fetchWith(await stack.signer.bearer(path, { sub: "alice" }));
    const transport = new Transport(new URL(stack.envoy.url + path), { fetch });
    await client.connect(transport);
    const hers = transport.sessionId
      ? { path, headers: { "mcp-session-id": transport.sessionId, accept: "application/json, text/event-stream" } }
      : { path: transport._endpoint.href.replace(stack.envoy.url, "") };
    for (const request of [{ body: toolCall("look") }, { verb: "GET" }, { verb: "DELETE" }])
      expect((await stack.callAs({ sub: "bob" }, { ...hers, ...request })).status).toBe(404);
    expect((await client.callTool({ name: "payroll" })).content[0].text).toBe("payroll");
    await transport.terminateSession?.();
    await client.close();
  }
});

test("with no store, no auth and no key, callers with no token keep their sessions on any replica", async () => {
  const url = await startOfficialServer();
  const servers = { files: { url: `${url}/mcp` }, old: { url: `${url}/sse`, messages: "/messages" } };
  const gate = await startGate({ store: "none", mcp: { servers } }, { replicas: 2 });
  onTestFinished(gate.stop);
  for (const [path, Transport] of [
    [PATH, StreamableHTTPClientTransport],
    ["/mcp/old", SSEClientTransport],
  ] as const) {
    const client = new Client({ name: "anyone", version: "1" });
    await client.connect(new Transport(new URL(gate.envoy.url + path)));
    for (const name of tools) expect((await client.callTool({ name })).content[0].text).toBe(name);
    await client.close();
  }
});

test("their ids pass as they are, so they outlast a restart, and those of callers with a token stay sealed", async () => {
  const { gate, puppet, open } = await start({ store: "none" });
  const headers = { "mcp-session-id": "earlier", "last-event-id": "7" };
  await gate.as(undefined, { verb: "GET", path: PATH, headers });
  expect(puppet.requests.at(-1)?.headers).toMatchObject(headers);
  expect((await gate.as("alice", { verb: "GET", path: PATH, headers })).status).toBe(404);
  expect((await open())["mcp-session-id"]).toMatch(/^wb1\./);
});

async function start(settings) {
  const puppet = await startPuppet();
  puppet.answer = DONE;
  const gate = await startGate({ mcp: { servers: { files: { url: `${puppet.url}/mcp` } } }, ...settings });
  onTestFinished(gate.stop);
  const call = (headers, body = rpc("ping")) => gate.as("alice", { path: PATH, body, headers });
  return {
    gate,
    puppet,
    call,
    open: () => openSession(puppet, (request) => gate.as("alice", request), PATH),
    status: async (headers) => (await call(headers)).status,
  };
}

test("while the store is down, a known session works and no new one is given out", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const { puppet, call, open, status } = await start({ store: await postgres.database() });
  const known = await open();
  await postgres.stop();
  expect([await status(known), await status({ "mcp-session-id": "other" })]).toEqual([200, 503]);

  puppet.answer = opening("new");
  for (const [reply, expected] of [
    [await call({}, rpc("initialize")), 503],
    [await call(known), 200],
  ] as const) {
    expect([reply.status, reply.headers["mcp-session-id"]]).toEqual([expected, undefined]);
  }
});

test("a session expires unless it has a stream open", async () => {
  const { gate, puppet, open, status } = await start({ gate: { expireAfter: "2s" } });
  const listening = await open();
  const stream = await openStream(
    puppet,
    gate.envoy.url + PATH,
    { ...(await gate.bearer("alice")), ...listening },
    "ping",
    "ping",
  );
  puppet.answer = DONE;
  const idle = await open();
  // Asking would be a use.
  await setTimeout(3500);
  expect([await status(idle), await status(listening)]).toEqual([404, 200]);
  await stream.close();
});

test("an id from under another key is a 404, and the log names the fix", async () => {
  const sealKey = newKey();
  const { gate, open, status } = await start({ store: "none", gate: { sealKey } });
  const session = await open();
  writeFileSync(sealKey.file, "short");
  gate.waybill.child.kill("SIGHUP");
  await gate.waybill.line({ msg: "the gate keeps the key that it has" });
  expect(await status(session)).toBe(200);

  writeFileSync(sealKey.file, randomUUID());
  gate.waybill.child.kill("SIGHUP");
  await until("the new key", async () => (await status(session)) === 404);
  await until("the log line", async () => {
    await status(session);
    return gate.waybill.lines.some(({ fix }) => fix?.includes("the same gate.sealKey"));
  });
  expect(await status(await open())).toBe(200);
});
