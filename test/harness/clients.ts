// The official SDKs' clients, each with a bearer token.
import { randomUUID } from "node:crypto";
import { SendMessageRequest } from "@a2a-js/sdk";
import { type Client as A2aClient, ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { Client as McpClient, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { agentCard } from "./weather-agent.js";

export function fetchWith(headers: Readonly<Record<string, string>>): typeof fetch {
  return (input, init) =>
    fetch(input, { ...init, headers: { ...Object.fromEntries(new Headers(init?.headers)), ...headers } });
}

export const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

/** An agent's own card names its own address, so this client gets one that names the gateway. */
export function a2aClient(url: string, token: string): Promise<A2aClient> {
  const transports = [new JsonRpcTransportFactory({ fetchImpl: fetchWith(bearer(token)) })];
  return new ClientFactory({ transports }).createFromAgentCard(agentCard("agent", "", url));
}

export function userMessage(part: object, more: object = {}): SendMessageRequest {
  return SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [part], ...more },
  });
}

export async function mcpClient(
  url: string,
  headers: Readonly<Record<string, string>>,
  mode: "auto" | "legacy" = "auto",
): Promise<McpClient> {
  const client = new McpClient({ name: "demo", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { fetch: fetchWith(headers) }));
  return client;
}
