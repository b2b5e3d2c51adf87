// The official TypeScript clients and servers, with two replicas between them. Alice's lists change, and Bob's do not.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Server as Server1 } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ListPromptsRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, Server as Server2 } from "@modelcontextprotocol/server";
import express from "express";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { byName, lockText } from "../../src/config/lock.js";
import { fetchWith } from "../harness/clients.js";
import { serve, until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { waybill } from "../support/cli.js";
import { replaceFile } from "../support/files.js";
import { startPostgres } from "../support/postgres.js";
import { tool } from "../support/tool-server.js";

const PATH = "/mcp/desk";
const INFO = { name: "desk", version: "1" };
const NAMES = ["look", "edit", "purge"];
let tools = NAMES.map((name) => tool(name));
const listTools = () => ({ tools });
const listPrompts = () => ({ prompts: [{ name: "hint" }] });
const lockOf = () => new Map([["desk", { tools: byName(tools), modern: new Map() }]]);

/** It declares no `listChanged`. */
function server1() {
  const server = new Server1(INFO, { capabilities: { tools: {}, prompts: {} } });
  server.setRequestHandler(ListToolsRequestSchema, listTools);
  server.setRequestHandler(ListPromptsRequestSchema, listPrompts);
  return server;
}

function handler2(capabilities) {
  const handler = createMcpHandler(() => {
    const server = new Server2(INFO, { capabilities });
    server.setRequestHandler("tools/list", listTools);
    server.setRequestHandler("prompts/list", listPrompts);
    return server;
  });
  const handle = toNodeHandler(handler);
  return (request, response) => handle(request, response);
}

async function startDesk(): Promise<string> {
  const sessions = new Map();
  const app = express();
  app.get(`${PATH}/sse`, (_, response) => {
    const transport = new SSEServerTransport(`${PATH}/messages`, response);
    sessions.set(transport.sessionId, transport);
    return server1().connect(transport);
  });
  app.post(`${PATH}/messages`, (request, response) =>
    sessions.get(request.query.sessionId).handlePostMessage(request, response),
  );
  for (const [path, sessionIdGenerator] of [
    ["/session", randomUUID],
    ["/stateless", undefined],
  ] as const) {
    app.all(PATH + path, async (request, response) => {
      let transport = sessions.get(request.headers["mcp-session-id"]);
      if (!transport) {
        const onsessioninitialized = (id) => void sessions.set(id, transport);
        transport = new StreamableHTTPServerTransport({ sessionIdGenerator, onsessioninitialized });
        await server1().connect(transport);
      }
      await transport.handleRequest(request, response);
    });
  }
  app.all(`${PATH}/declared`, handler2({ tools: { listChanged: true }, prompts: { listChanged: true } }));
  app.all(`${PATH}/in-part`, handler2({ tools: {}, prompts: { listChanged: true } }));
  app.all(`${PATH}/undeclared`, handler2({ tools: {}, prompts: {} }));
  return (await serve(createServer(app).unref())) + PATH;
}

const legacy2 = (info, options) => new Client2(info, { ...options, versionNegotiation: { mode: "legacy" } });
const modern2 = (info, options) => new Client2(info, { ...options, versionNegotiation: { mode: "auto" } });
const version1 = (info, options) => new Client1(info, options);

/** Two clients have no session, so nothing tells their streams apart. */
const KINDS = {
  "1, with a session": [version1, Http1, "/session"],
  "1, with no session": [version1, Http1, "/stateless"],
  "1, on HTTP+SSE": [version1, SSEClientTransport, "/sse"],
  "2, with a session": [legacy2, Http2, "/session"],
  "2, with no session": [legacy2, Http2, "/stateless"],
  "2, listening": [modern2, Http2, "/declared"],
  "2, listening where the server honours a part": [modern2, Http2, "/in-part"],
  "2, listening where the server honours nothing": [modern2, Http2, "/undeclared"],
};

let stack: AccessStack;
let postgres;
let alices;
let bobs;

/** `heard` has the names in each list that the client fetched by itself. */
async function connect(sub: string, kind: string, lists = ["tools", "prompts"]) {
  const [newClient, Transport, path] = KINDS[kind];
  const seen = { kind, heard: { tools: [], prompts: [] }, streams: 0, requests: 0 };
  const signed = fetchWith(await stack.signer.bearer(PATH, { sub }));
  async function counting(input, init) {
    seen.requests++;
    const response = await signed(input, init);
    const isStream = init?.method !== "POST" || String(init.body).includes("subscriptions/listen");
    // The notice alone comes with its length.
    if (isStream && response.ok && !response.headers.has("content-length")) seen.streams++;
    return response;
  }
  const follow = (list) => ({
    debounceMs: 0,
    onChanged: (error, items) => seen.heard[list].push(error?.message ?? items.map(({ name }) => name).join()),
  });
  const client = newClient(INFO, { listChanged: Object.fromEntries(lists.map((list) => [list, follow(list)])) });
  await client.connect(new Transport(new URL(stack.envoy.url + PATH + path), { fetch: counting }));
  await until(`the stream of ${kind}`, () => seen.streams > 0);
  return Object.assign(seen, { client });
}

beforeAll(async () => {
  postgres = await startPostgres();
  const [url, store] = [await startDesk(), await postgres.database()];
  stack = await startAccessStack({
    replicas: 2,
    lock: lockOf(),
    config: () => ({
      store,
      mcp: { servers: { desk: { url, tools: NAMES, prompts: ["hint"] } } },
      access: {
        alice: { who: { sub: "alice" }, mcp: { desk: "write" } },
        bob: { who: { sub: "bob" }, mcp: { desk: { access: "write", except: ["edit", "purge"] } } },
      },
    }),
  });
  const everyKind = (sub) => Promise.all(Object.keys(KINDS).map((kind) => connect(sub, kind)));
  [alices, bobs] = await Promise.all([everyKind("alice"), everyKind("bob")]);
  for (const bob of bobs) bob.requests = 0;
});

afterAll(async () => {
  await Promise.all([...(alices ?? []), ...(bobs ?? [])].map(({ client }) => client.close()));
  await stack?.stop();
  await postgres?.stop();
});

function reload(change: (settings) => void): void {
  const settings = parse(readFileSync(stack.configFile, "utf8"));
  change(settings);
  replaceFile(stack.configFile, stringify(settings));
}

/** Each of Alice's clients hears just this after `act`, and Bob's hear nothing. */
async function expectHeard(act: () => unknown, { tools = [], prompts = [] }) {
  for (const alice of alices) alice.heard = { tools: [], prompts: [] };
  await act();
  const heard = () => Object.fromEntries(alices.map(({ kind, heard }) => [kind, heard]));
  const expected = Object.fromEntries(alices.map(({ kind }) => [kind, { tools, prompts }]));
  await expect.poll(heard, { timeout: 20_000 }).toEqual(expected);
  // With no further request, none has had its stream ended or been sent a notice.
  expect(bobs.filter(({ requests }) => requests > 0).map(({ kind }) => kind)).toEqual([]);
}

const run = async (...args) => {
  const { code, stdout, stderr } = await waybill([...args, "--config", stack.configFile]);
  expect(code, stderr).toBe(0);
  return stdout;
};
const block = async (...args) => JSON.parse(await run("block", "--reason", "a test", "--json", ...args)).id;

test("a reload that changes a caller's tools", async () => {
  const narrow = ({ access }) => Object.assign(access.alice.mcp, { desk: { access: "write", except: ["purge"] } });
  await expectHeard(() => reload(narrow), { tools: ["look,edit"] });
});

test("a reload that changes only its prompts, which a listen for tools alone does not hear", async () => {
  const bearer = await stack.signer.bearer(PATH, { sub: "alice" });
  const client = modern2(INFO, {});
  const notices = [];
  client.fallbackNotificationHandler = async ({ method, params }) => void notices.push({ method, params });
  await client.connect(new Http2(new URL(`${stack.envoy.url}${PATH}/declared`), { fetch: fetchWith(bearer) }));
  await client.listen({ toolsListChanged: true });
  await expectHeard(() => reload(({ access }) => access.alice.mcp.desk.except.push("hint")), { prompts: [""] });
  expect(notices).toEqual([]);
  await client.close();
});

test("a block on a tool, when it is set and when it is lifted", async () => {
  let id: string;
  const set = async () => {
    id = await block("--caller", "alice", "--name", "desk/edit");
  };
  await expectHeard(set, { tools: ["look"] });
  await expectHeard(() => run("unblock", id), { tools: ["look,edit"] });
});

test("a mark of drift that another caller's list sets, and the lock that accepts the tool", async () => {
  async function drift() {
    tools = NAMES.map((name) => tool(name, name === "edit" ? { description: "Edits more." } : {}));
    await alices[0].client.listTools();
  }
  await expectHeard(drift, { tools: ["look"] });
  const accept = () => replaceFile(join(dirname(stack.configFile), "waybill.lock"), lockText(lockOf()));
  await expectHeard(accept, { tools: ["look,edit"] });
});
