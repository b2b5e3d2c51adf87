// The official servers, each with one store of tasks for all callers, as behind a gateway that hides who is calling.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { InMemoryTaskMessageQueue, InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/index.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore as ExtensionStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import * as z from "zod";
import { serve } from "../harness/processes.js";

export const TASK_TOOLS = ["payroll", "look"];
const resultOf = (text) => ({ content: [{ type: "text", text }] });

/** Its tasks outlive their sessions. */
class SharedStore extends InMemoryTaskStore {
  lookup(taskId) {
    return super.lookup(taskId, undefined);
  }
}

/**
 * MCP 2025-11-25: in sessions at /sessions, without at /stateless, and over HTTP+SSE at /sse. A task's result is its
 * argument `text`, unless `stays` keeps it working. With `drops`, the call's stream closes before the task begins.
 */
export async function startLegacyTasks() {
  const store = new SharedStore();
  const taskMessageQueue = new InMemoryTaskMessageQueue();
  const transports = new Map();
  const capabilities = { tools: {}, tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };

  function newServer() {
    const server = new Server({ name: "tasks", version: "1" }, { capabilities, taskStore: store, taskMessageQueue });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { taskStore, closeSSEStream }) => {
      const { text, stays, drops } = params.arguments;
      if (drops) closeSSEStream();
      const task = await taskStore.createTask({ pollInterval: 20 });
      if (!stays) await store.storeTaskResult(task.taskId, "completed", resultOf(text));
      return { task };
    });
    return server;
  }

  async function transportFor(path, response) {
    const inSession = {
      sessionIdGenerator: randomUUID,
      eventStore: new InMemoryEventStore(),
      retryInterval: 20,
      onsessioninitialized: (id) => transports.set(id, transport),
    };
    const transport =
      path === "/sse"
        ? new SSEServerTransport("/sse", response)
        : new StreamableHTTPServerTransport(path === "/sessions" ? inSession : {});
    if (path === "/sse") transports.set(transport.sessionId, transport);
    await newServer().connect(transport);
    return transport;
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://server");
    if (searchParams.has("sessionId")) {
      return transports.get(searchParams.get("sessionId")).handlePostMessage(request, response);
    }
    const transport = transports.get(request.headers["mcp-session-id"]) ?? (await transportFor(pathname, response));
    await transport.handleRequest?.(request, response);
  });
  return { url: await serve(server.unref()), store };
}

/** The tasks extension of MCP 2026-07-28. A task asks for a name, and its result is its argument `text` and that name. */
export async function startModernTasks() {
  const store = new ExtensionStore();
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 20 });
  const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
  const question = { method: "elicitation/create", params: { mode: "form", message: "Who?", requestedSchema } };

  async function run(handle, text) {
    const { who } = await handle.requireInput({ who: question });
    await handle.complete(resultOf(`${text} ${who.content.name}`));
  }

  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: "tasks", version: "1" }, { extensions: [tasks] });
    for (const name of TASK_TOOLS) {
      mcp.registerTool(name, { inputSchema: z.object({ text: z.string() }) }, async ({ text }, context) => {
        const task = await tasks.create(context);
        run(store.handle(task.taskId), text).catch(() => {});
        return task;
      });
    }
    return mcp;
  });
  return { url: await serve(createServer(toNodeHandler(handler)).unref()), store };
}
