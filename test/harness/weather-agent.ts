// An A2A agent on the official SDK. JSON-RPC is at /a2a and REST at /a2a/rest, in v1.0 and v0.3.
import { createServer, type Server } from "node:http";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { serve } from "./processes.js";

/** `url` is where clients are to find the JSON-RPC interface. */
export function agentCard(name: string, description: string, url: string): AgentCard {
  return AgentCard.fromJSON({
    name,
    description,
    version: "1.0.0",
    supportedInterfaces: ["1.0", "0.3"].flatMap((protocolVersion) => [
      { url, protocolBinding: "JSONRPC", protocolVersion },
      { url: `${url}/rest`, protocolBinding: "HTTP+JSON", protocolVersion },
    ]),
    capabilities: { streaming: true, pushNotifications: true },
    defaultInputModes: ["text/plain"],
    defaultOutputModes: ["text/plain"],
    skills: [{ id: name, name, description, tags: [name] }],
  });
}

export function statusUpdate(taskId: string, contextId: string, state: string, message?: object) {
  return AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: { state, message } }));
}

export interface RunningAgent {
  readonly server: Server;
  readonly url: string;
  readonly handler: DefaultRequestHandler;
}

export async function startAgent(
  name: string,
  description: string,
  executor: AgentExecutor,
  userBuilder: UserBuilder = UserBuilder.noAuthentication,
): Promise<RunningAgent> {
  const app = express();
  const server = createServer(app);
  const url = `${await serve(server)}/a2a`;
  const handler = new DefaultRequestHandler(agentCard(name, description, url), new InMemoryTaskStore(), executor);
  const legacyCompat = { enabled: true };
  const options = { requestHandler: handler, userBuilder, legacyCompat };
  app.use("/a2a/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: handler, legacyCompat }));
  app.use("/a2a/rest", restHandler(options));
  app.use("/a2a", jsonRpcHandler(options));
  return { server, url, handler };
}

/** A question that names no city leaves its task waiting for one. */
export function startWeatherAgent(): Promise<RunningAgent> {
  const contexts = new Map<string, string>();
  return startAgent("weather", "Tells the weather in a city.", {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      contexts.set(taskId, contextId);
      bus.publish(
        AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })),
      );
      const city = /\bin (\w+)/.exec(String(userMessage.parts[0]?.content?.value))?.[1];
      if (city) {
        const artifact = { artifactId: "forecast", parts: [{ text: `Sunny in ${city}.` }] };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
      }
      bus.publish(statusUpdate(taskId, contextId, city ? "TASK_STATE_COMPLETED" : "TASK_STATE_INPUT_REQUIRED"));
    },
    async cancelTask(taskId, bus) {
      bus.publish(statusUpdate(taskId, contexts.get(taskId) ?? "", "TASK_STATE_CANCELED"));
    },
  });
}
