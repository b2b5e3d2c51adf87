// `waybill add` and `waybill up` from the installed package, before servers that others wrote. docs/quick-start.md
// shows the same.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ClientFactory } from "@a2a-js/sdk/client";
import * as version2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { userMessage } from "../harness/clients.js";
import { freeAddress, Program, ROOT, scratchPath, until } from "../harness/processes.js";
import { startWeatherAgent } from "../harness/weather-agent.js";
import { newFolder } from "../support/files.js";
import { install } from "../support/install.js";
import { metricsOf } from "../support/stack.js";
import { published } from "../support/up.js";
import { python, runClient } from "./programs.js";

const BIN = join(ROOT, ".tools/public-servers/node_modules/.bin");
const bridge = (port, ...flags) => [
  `${BIN}/supergateway`,
  "--port",
  port,
  "--stdio",
  `${BIN}/mcp-server-memory`,
  "--logLevel",
  "none",
  ...flags,
];

const ECHO = { tool: "echo", arguments: { message: "hi" }, says: "Echo: hi" };
const GRAPH = { tool: "read_graph", arguments: {}, says: "entities" };
const SERVERS = [
  { name: "everything", path: "/mcp", command: () => [`${BIN}/mcp-server-everything`, "streamableHttp"], ...ECHO },
  { name: "everything-sse", path: "/sse", command: () => [`${BIN}/mcp-server-everything`, "sse"], ...ECHO },
  {
    name: "shelves",
    // With the final slash that people copy, which this server redirects.
    path: "/mcp/",
    command: (port) => [...python("fastmcp_server", "fastmcp"), port],
    tool: "find_book",
    arguments: { title: "Emma" },
    says: "north shelf",
  },
  {
    name: "memory",
    path: "/mcp",
    command: (port) => bridge(port, "--outputTransport", "streamableHttp", "--stateful"),
    ...GRAPH,
  },
  {
    name: "memory-stateless",
    path: "/mcp",
    command: (port) => bridge(port, "--outputTransport", "streamableHttp"),
    ...GRAPH,
  },
];

const inner = new Map<string, string>();
const programs: Program[] = [];
let waybill;
let up;
let gateway;

async function start({ name, path, command }) {
  const address = await freeAddress();
  const [, port] = address.split(":");
  const [program, ...args] = command(port);
  const env = {
    PORT: port,
    MEMORY_FILE_PATH: scratchPath("memory.jsonl"),
    NODE_OPTIONS: `--import ${join(ROOT, "test/interop/public-servers/loopback.mjs")}`,
    FASTMCP_CHECK_FOR_UPDATES: "off",
  };
  programs.push(new Program(program, args, env));
  await until(
    name,
    () =>
      fetch(`http://${address}/nothing`).then(
        () => true,
        () => false,
      ),
    60_000,
  );
  inner.set(name, `http://localhost:${port}${path}`);
}

beforeAll(async () => {
  const installed = install();
  const options = { cwd: installed.folder };
  waybill = async (...args) => (await promisify(execFile)(installed.waybill, args, options)).stdout;
  await Promise.all(SERVERS.map(start));
  for (const { name } of SERVERS) expect(await waybill("add", name, inner.get(name))).toContain("is an MCP server");
  // The config keeps its default ports, as a new user's does.
  up = new Program(installed.waybill, ["up"], {}, options);
  gateway = (await up.line({ msg: "up" })).listener;
}, 600_000);

afterAll(async () => {
  await up.stop("SIGINT");
  await Promise.all(programs.map((program) => program.stop("SIGTERM")));
  expect(await up.exited).toEqual([0, null]);
});

const VERSION_1 = { Client, SSEClientTransport, StreamableHTTPClientTransport };

async function withTypeScript(sdk, mode, url, server) {
  const client = new sdk.Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: server.path === "/sse" ? "legacy" : mode } },
  );
  const transport = new (server.path === "/sse" ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport)(
    new URL(url),
  );
  await client.connect(transport);
  const { tools } = await client.listTools();
  const { content } = await client.callTool({ name: server.tool, arguments: server.arguments });
  await transport.terminateSession?.();
  await client.close();
  return { tools: tools.map(({ name }) => name), text: content[0].text };
}

const CLIENTS = {
  "TypeScript 1": (url, server) => withTypeScript(VERSION_1, "legacy", url, server),
  "TypeScript 2": (url, server) => withTypeScript(version2, "auto", url, server),
  FastMCP: async (url, { tool, arguments: values }) =>
    (await runClient(python("call_tool", "fastmcp"), [url, tool, JSON.stringify(values)]))[0],
};

describe.each(SERVERS)("$name", (server) => {
  // FastMCP's client knows HTTP+SSE only by a URL that ends in /sse.
  const clients = Object.keys(CLIENTS).filter((client) => client !== "FastMCP" || server.path !== "/sse");

  test.each(clients)("gives %s what it gives with no gateway", async (client) => {
    const { url } = await up.line({ msg: "serving", name: server.name });
    const through = await CLIENTS[client](url, server);
    expect(through.text).toContain(server.says);
    expect(through).toEqual(await CLIENTS[client](inner.get(server.name), server));
    await up.line({ mcp_servername: server.name, mcp_toolname: server.tool });
  });
});

test("with no gate, add says that HTTP+SSE needs one", async () => {
  const config = join(newFolder(), "waybill.yaml");
  writeFileSync(config, "{}");
  expect(await waybill("add", "old", inner.get("everything-sse"), "--config", config)).toMatch(/HTTP\+SSE.* Add gate/);
});

test("an agent that is added while it runs is found by its card, and answers", async () => {
  const agent = await startWeatherAgent();
  await published(up, async () => expect(await waybill("add", "weather", agent.url)).toContain("ownership: off"));
  const client = await until("its card", () =>
    new ClientFactory().createFromUrl(`${gateway}/a2a/weather/`).catch(() => undefined),
  );
  expect(JSON.stringify(await client.sendMessage(userMessage({ text: "in Oslo?" })))).toContain("Sunny in Oslo");
  await up.line({ a2a_agent: "weather", a2a_method: "SendMessage", response_code: 200 });
  agent.server.close().closeAllConnections();
});

test("nothing has drifted, and calls are counted by tool", async () => {
  expect((await waybill("tools", "diff")).trim().split("\n")).toEqual(SERVERS.map(({ name }) => `${name}: no change`));
  const metrics = await metricsOf({ admin: `http://${(await up.line({ msg: "ready" })).admin}` });
  const drift = Object.entries(metrics).filter(([series]) => series.startsWith("waybill_tool_drift_total"));
  expect(new Set(drift.map(([, count]) => count))).toEqual(new Set([0]));
  expect(metrics['waybill_tool_calls_total{server="shelves",tool="find_book",outcome="ok"}']).toBe(3);
  expect(metrics['waybill_tool_calls_total{server="everything-sse",tool="echo",outcome="unseen"}']).toBe(2);
});
