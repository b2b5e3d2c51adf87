// MCP servers that others wrote, and the official clients, all unchanged.
import { join } from "node:path";
import * as version2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { bearer } from "../harness/clients.js";
import { freeAddress, Program, ROOT, scratchPath, until } from "../harness/processes.js";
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
export const SERVERS = [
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

/** Gives its address, as a person would copy it. */
export async function startServer({ name, path, command }) {
  const address = await freeAddress();
  const [, port] = address.split(":");
  const [program, ...args] = command(port);
  const env = {
    PORT: port,
    MEMORY_FILE_PATH: scratchPath("memory.jsonl"),
    NODE_OPTIONS: `--import ${join(ROOT, "test/interop/public-servers/loopback.mjs")}`,
    FASTMCP_CHECK_FOR_UPDATES: "off",
  };
  const running = new Program(program, args, env);
  await until(
    name,
    () =>
      fetch(`http://${address}/nothing`).then(
        () => true,
        () => false,
      ),
    60_000,
  );
  return { url: `http://localhost:${port}${path}`, stop: () => running.stop("SIGTERM") };
}

const VERSION_1 = { Client, SSEClientTransport, StreamableHTTPClientTransport };

async function withTypeScript(sdk, mode, url, server, token) {
  const client = new sdk.Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: server.path === "/sse" ? "legacy" : mode } },
  );
  const transport = new (server.path === "/sse" ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport)(
    new URL(url),
    { requestInit: { headers: token ? bearer(token) : {} } },
  );
  await client.connect(transport);
  const { tools } = await client.listTools();
  const { content } = await client.callTool({ name: server.tool, arguments: server.arguments });
  await transport.terminateSession?.();
  await client.close();
  return { tools: tools.map(({ name }) => name), text: content.map(({ text }) => text).join("\n") };
}

/** Each connects to one address, lists its tools, and calls one. `token` is a bearer token. */
export const CLIENTS = {
  "TypeScript 1": (url, server, token?) => withTypeScript(VERSION_1, "legacy", url, server, token),
  "TypeScript 2": (url, server, token?) => withTypeScript(version2, "auto", url, server, token),
  FastMCP: async (url, { tool, arguments: values }, token = "") =>
    (await runClient(python("call_tool", "fastmcp"), [url, tool, JSON.stringify(values), token]))[0],
};
