// The official TypeScript servers for `crossing.ts`, in each way that they can be set up. All the sessions of a server
// share the SDK's example stores for events and tasks.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, CreateMessageResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore as ExtensionStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import express from "express";
import * as z from "zod";
import { serve } from "../harness/processes.js";
import { type Setup, STREAMABLE, TOOLS } from "./crossing.js";

const INFO = { name: "marked", version: "1" };
const text = (text) => ({ content: [{ type: "text", text }] });
const releases = new EventEmitter().setMaxListeners(0);

/** `sdk` hides how the two versions differ. */
async function runTool({ name, arguments: { marker, inSession }, _meta }, sdk) {
  const progress = (progress) =>
    sdk.notify({
      method: "notifications/progress",
      params: { progressToken: _meta.progressToken, progress, message: `${marker} progress ${progress}` },
    });
  const note = (count) =>
    inSession && sdk.server.sendLoggingMessage({ level: "info", data: `${marker} note ${count}` });

  if (name === "release") return text(String(releases.emit(marker)));
  if (name === "look") return progress(0).then(() => text(marker));
  const released = once(releases, marker);
  if (name === "job") {
    const done = released.then(() => text(`${marker} job done`));
    return sdk.beginTask(done, `${marker} working`);
  }

  await progress(1);
  await note(1);
  const messages = [{ role: "user", content: { type: "text", text: `${marker} question` } }];
  const answer = inSession && (await sdk.ask({ method: "sampling/createMessage", params: { messages, maxTokens: 1 } }));
  await progress(2);
  await released;
  await note(2);
  return text(`${marker} result${answer ? ` for ${answer.content.text}` : ""}`);
}

function version1(taskStore) {
  const tasks = { list: {}, cancel: {}, requests: { tools: { call: {} } } };
  const server = new Server(INFO, { capabilities: { tools: {}, logging: {}, tasks }, taskStore });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    runTool(params, {
      server,
      notify: extra.sendNotification,
      ask: (request) => extra.sendRequest(request, CreateMessageResultSchema),
      async beginTask(done, status) {
        const { taskId } = await extra.taskStore.createTask({ pollInterval: 20 });
        await taskStore.updateTaskStatus(taskId, "working", status);
        // A task that was cancelled takes no result.
        done.then((result) => taskStore.storeTaskResult(taskId, "completed", result)).catch(() => {});
        return { task: await taskStore.getTask(taskId) };
      },
    }),
  );
  return server;
}

function version2(taskStore?) {
  const tasks = taskStore && new TasksExtension(taskStore);
  const mcp = new McpServer(INFO, { capabilities: { logging: {} }, extensions: tasks ? [tasks] : [] });
  const inputSchema = z.object({ marker: z.string(), inSession: z.boolean() });
  for (const name of Object.keys(TOOLS)) {
    mcp.registerTool(name, { inputSchema }, (values, context) => {
      const { _meta, notify, send: ask } = context.mcpReq;
      async function beginTask(done) {
        const task = await tasks.create(context);
        done.then((result) => taskStore.handle(task.taskId).complete(result)).catch(() => {});
        return task;
      }
      return runTool({ name, arguments: values, _meta }, { server: mcp.server, notify, ask, beginTask });
    });
  }
  return mcp;
}

function streamable(Transport, newServer, sessionIdGenerator?) {
  const eventStore = new InMemoryEventStore();
  const sessions = new Map();
  return async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      const onsessioninitialized = (id) => void sessions.set(id, transport);
      transport = new Transport({ sessionIdGenerator, onsessioninitialized, eventStore });
      await newServer().connect(transport);
    }
    await transport.handleRequest(request, response);
  };
}

export const SETUPS: Setup[] = [
  { name: "ts1-sse", path: "/old/sse", messages: "/old/messages", versions: ["2024-11-05"] },
  { name: "ts1-sessions", path: "/1/sessions", versions: STREAMABLE, hasSessions: true, hasTasks: true, resumes: true },
  { name: "ts1-stateless", path: "/1/stateless", versions: STREAMABLE, hasTasks: true, resumes: true },
  { name: "ts2-sessions", path: "/2/sessions", versions: STREAMABLE, hasSessions: true, resumes: true },
  { name: "ts2-stateless", path: "/2/stateless", versions: STREAMABLE, resumes: true },
  { name: "ts2-handler", path: "/2/handler", versions: ["2026-07-28"], hasTasks: true },
];

/** Gives the origin at which the paths of `SETUPS` are served. */
export function startMarkedServers(): Promise<string> {
  const [oldTasks, tasks, oldSessions] = [new InMemoryTaskStore(), new ExtensionStore(), new Map()];
  const old = () => version1(oldTasks);
  const handler = toNodeHandler(createMcpHandler(() => version2(tasks)));
  const app = express()
    .get("/old/sse", (_, response) => {
      const transport = new SSEServerTransport("/old/messages", response);
      oldSessions.set(transport.sessionId, transport);
      return old().connect(transport);
    })
    .post("/old/messages", (request, response) => {
      const transport = oldSessions.get(request.query.sessionId);
      return transport ? transport.handlePostMessage(request, response) : response.sendStatus(404);
    })
    .all("/1/sessions", streamable(StreamableHTTPServerTransport, old, randomUUID))
    .all("/1/stateless", streamable(StreamableHTTPServerTransport, old))
    .all("/2/sessions", streamable(NodeStreamableHTTPServerTransport, version2, randomUUID))
    .all("/2/stateless", streamable(NodeStreamableHTTPServerTransport, version2))
    .all("/2/handler", (request, response) => handler(request, response));
  return serve(createServer({ keepAliveTimeout: 600_000 }, app).unref());
}
