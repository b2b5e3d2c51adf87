// The agent and the MCP server of ../programs.ts, on the TypeScript SDKs.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { Task, TaskArtifactUpdateEvent } from "@a2a-js/sdk";
import { LegacyA2AService, legacyGrpcService } from "@a2a-js/sdk/compat/v0_3/server/grpc";
import { AgentEvent, UnauthenticatedUser } from "@a2a-js/sdk/server";
import { A2AService, grpcService } from "@a2a-js/sdk/server/grpc";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import express from "express";
import { ANY_PORT, serve } from "../../harness/processes.js";
import { startAgent, statusUpdate } from "../../harness/weather-agent.js";

const print = (line) => console.log(JSON.stringify(line));

const OPERATIONS = {
  sendMessage: "SendMessage",
  sendMessageStream: "SendStreamingMessage",
  getTask: "GetTask",
  listTasks: "ListTasks",
  cancelTask: "CancelTask",
  resubscribe: "SubscribeToTask",
  createTaskPushNotificationConfig: "CreateTaskPushNotificationConfig",
  getTaskPushNotificationConfig: "GetTaskPushNotificationConfig",
  listTaskPushNotificationConfigs: "ListTaskPushNotificationConfigs",
  deleteTaskPushNotificationConfig: "DeleteTaskPushNotificationConfig",
  getAuthenticatedExtendedAgentCard: "GetExtendedAgentCard",
};

async function startWeather() {
  const cancellers = new Map();
  const { url, handler } = await startAgent("weather", "Tells the weather.", {
    async execute({ taskId, contextId, userMessage }, bus) {
      bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })));
      if (userMessage.parts[0]?.content?.value === "wait") {
        await new Promise((resolve) => cancellers.set(taskId, resolve));
        return bus.publish(statusUpdate(taskId, contextId, "TASK_STATE_CANCELED"));
      }
      const artifact = { artifactId: "forecast", parts: [{ text: "sunny" }] };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
      bus.publish(statusUpdate(taskId, contextId, "TASK_STATE_COMPLETED"));
    },
    cancelTask: async (taskId) => cancellers.get(taskId)(),
  });
  for (const [name, ran] of Object.entries(OPERATIONS)) {
    const run = handler[name].bind(handler);
    handler[name] = (...args) => {
      print({ ran, request: args.at(-1).state.get("headers")["x-request-id"] });
      return run(...args);
    };
  }
  const card = await handler.getAgentCard();
  card.supportedInterfaces.push(...card.supportedInterfaces.map((each) => ({ ...each, protocolBinding: "GRPC" })));
  const options = { requestHandler: handler, userBuilder: async () => new UnauthenticatedUser() };
  const grpc = new Server();
  grpc.addService(A2AService, grpcService(options));
  grpc.addService(LegacyA2AService, legacyGrpcService(options));
  const port = await promisify(grpc.bindAsync).call(grpc, ANY_PORT, ServerCredentials.createInsecure());
  return { a2a: url, grpc: `127.0.0.1:${port}` };
}

const QUESTION = { message: "Why?", requestedSchema: { type: "object", properties: { why: { type: "string" } } } };
const text = (text) => ({ content: [{ type: "text", text }] });

/** `adapt` hides how versions 1 and 2 of the SDK differ in what they give a handler. */
function withTools(mcp, adapt) {
  const recorded = (ran, name, run) => (context) => {
    const call = adapt(context);
    print({ ran, name, request: call.request });
    return run(call);
  };
  const tool = (name, run) => mcp.registerTool(name, {}, recorded("tools/call", name, run));
  for (const name of ["get_deploy", "Get_Deploy", "shell", "é b"]) tool(name, () => text("running"));
  tool("restart_deploy", async ({ ask }) => {
    const answer = await ask();
    return answer ? text(answer.why) : inputRequired({ inputRequests: { why: inputRequired.elicit(QUESTION) } });
  });
  tool("watch_deploy", async ({ notify, _meta, signal }) => {
    const aborted = once(signal, "abort");
    await notify({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1 } });
    await aborted;
    print({ msg: "cancelled" });
    return text("cancelled");
  });
  for (const name of ["diagnose", "secret"]) {
    const messages = [{ role: "user", content: { type: "text", text: "Why?" } }];
    const run = recorded("prompts/get", name, () => ({ messages }));
    mcp.registerPrompt(name, {}, run);
  }
  return mcp;
}

const INFO = { name: "control-plane", version: "1.0.0" };
const version2 = () =>
  withTools(new McpServer(INFO), ({ mcpReq, http }) => ({
    ...mcpReq,
    request: http.req.headers.get("x-request-id"),
    ask: () => acceptedContent(mcpReq.inputResponses, "why"),
  }));

function version1() {
  const mcp = new McpServer1(INFO);
  return withTools(mcp, (extra) => ({
    ...extra,
    request: extra.requestInfo.headers["x-request-id"],
    notify: extra.sendNotification,
    ask: async () => (await mcp.server.elicitInput(QUESTION, { relatedRequestId: extra.requestId })).content,
  }));
}

async function startControlPlane() {
  const path = "/mcp/control-plane";
  const sessions = new Map();
  const app = express();
  app.get(`${path}/sse`, (_, response) => {
    const transport = new SSEServerTransport(`${path}/messages`, response);
    sessions.set(transport.sessionId, transport);
    return version1().connect(transport);
  });
  app.post(`${path}/messages`, (request, response) =>
    sessions.get(request.query.sessionId).handlePostMessage(request, response),
  );
  app.all(`${path}/session`, async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      const onsessioninitialized = (id) => void sessions.set(id, transport);
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized });
      await version1().connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  const stateless = toNodeHandler(createMcpHandler(version2));
  app.all(path, (request, response) => stateless(request, response));
  return (await serve(createServer(app))) + path;
}

print({ msg: "ready", ...(await startWeather()), mcp: await startControlPlane() });
