// What the official clients do when their token expires under an open stream, and when the gate does not know their
// session. docs/reference/clients.md has the results. Each run of a client has a name, which is its client id and its `x-run` header.
import { randomUUID } from "node:crypto";
import { createServer, request as forward } from "node:http";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer as McpServer1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import express from "express";
import { beforeAll, expect, test } from "vitest";
import { serve } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { startSigner } from "../support/tokens.js";
import { AGENT, cardsFor, INTERFACES, python, runClient, startServers, typescript } from "./programs.js";

const CLOCK_SKEW_SECONDS = 60;
const FIRST_TOKEN_SECONDS = 6;
/** How long a client waits to hear from a second stream. */
const PATIENCE_SECONDS = FIRST_TOKEN_SECONDS + 12;
const TICK_MS = 200;

/** By name. `isBeforeUpgrade` holds until the run's first call. */
const runs = new Map();
let issuer: string;
let gateway: string;
let cards: string[];

/** The first token of a run is good for a few seconds, unless the run is about the upgrade. */
async function startIssuer() {
  const { keys, token } = await startSigner();
  const app = express()
    .get("/jwks", (_, response) => response.send(keys))
    .get("/.well-known/oauth-authorization-server", (_, response) =>
      response.json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        response_types_supported: ["code"],
      }),
    )
    .post("/token", async (request, response) => {
      const form = new URLSearchParams(await text(request));
      const sub = form.get("client_id") ?? atob(request.headers.authorization.split(" ")[1]).split(":")[0];
      const run = runs.get(sub);
      const seconds = run.tokens++ === 0 && !run.isBeforeUpgrade ? FIRST_TOKEN_SECONDS : 3600;
      const exp = Math.ceil(Date.now() / 1000) + seconds - CLOCK_SKEW_SECONDS;
      const access_token = await token({ iss: issuer, sub, aud: form.get("resource"), exp });
      response.json({ access_token, token_type: "Bearer", expires_in: seconds });
    });
  return serve(createServer(app).unref());
}

/** On the standing stream of a session it keeps logging how many such streams the run has opened. */
function startTickingServer() {
  const info = { name: "ticking", version: "1" };
  const sessions = new Map();
  function withTool(mcp, run?) {
    mcp.registerTool("get_deploy", {}, () => {
      if (run) run.isBeforeUpgrade = false;
      return { content: [] };
    });
    return mcp;
  }
  async function connect(transport, { headers }) {
    const mcp = new McpServer1(info, { capabilities: { logging: {} } });
    await withTool(mcp, runs.get(headers["x-run"])).connect(transport);
    return transport;
  }
  function tick(transport, { headers }, response) {
    const params = { level: "info", data: ++runs.get(headers["x-run"]).streams };
    const timer = setInterval(
      () => transport.send({ jsonrpc: "2.0", method: "notifications/message", params }),
      TICK_MS,
    );
    response.on("close", () => clearInterval(timer));
  }
  const handler = createMcpHandler(() => withTool(new McpServer(info)));
  const stateless = toNodeHandler(handler);
  setInterval(() => handler.notify.toolsChanged(), TICK_MS).unref();
  const app = express()
    .get("/sse", async (request, response) => {
      const transport = await connect(new SSEServerTransport("/messages", response), request);
      sessions.set(transport.sessionId, transport);
      tick(transport, request, response);
    })
    .post("/messages", (request, response) =>
      sessions.get(request.query.sessionId).handlePostMessage(request, response),
    )
    .all("/session", async (request, response) => {
      const onsessioninitialized = (id) => void sessions.set(id, transport);
      const transport =
        sessions.get(request.headers["mcp-session-id"]) ??
        (await connect(
          new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized }),
          request,
        ));
      if (request.method === "GET") tick(transport, request, response);
      await transport.handleRequest(request, response);
    })
    .all("/", (request, response) => stateless(request, response));
  return serve(createServer({ keepAliveTimeout: 600_000 }, app).unref());
}

beforeAll(async () => {
  const [ticking, pythons] = await Promise.all([startTickingServer(), startServers("Python")]);
  issuer = await startIssuer();
  // A load balancer, before a gateway that records no sessions and the one that replaces it.
  const balancer = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    const { method, url: path, headers } = request;
    const { envoy } = runs.get(headers["x-run"])?.isBeforeUpgrade ? old : current;
    const outgoing = forward(envoy.url, { method, path, headers }, (incoming) => {
      response.writeHead(incoming.statusCode, incoming.headers).flushHeaders();
      pipeline(incoming, response, () => {});
    });
    pipeline(
      request,
      outgoing.on("error", () => response.destroy()),
      () => {},
    );
  });
  gateway = await serve(balancer.unref());
  const config = {
    publicUrl: gateway,
    auth: { issuer, jwks: `${issuer}/jwks` },
    a2a: { agents: { weather: { url: pythons.a2a } } },
    mcp: { servers: { typescript: { url: `${ticking}/` }, python: { url: pythons.mcp, path: "/mcp/control-plane" } } },
  };
  const [old, current] = await Promise.all(
    [false, true].map((gate) => startAccessStack({ config: () => ({ ...config, gate }) })),
  );
  cards = await cardsFor({ a2a: gateway + AGENT, grpc: "" });
});

async function inRun(command: string[], args: (name: string) => string[], isBeforeUpgrade = false) {
  const name = randomUUID();
  runs.set(name, { tokens: 0, streams: 0, isBeforeUpgrade });
  const [saw] = await runClient(command, args(name));
  return { ...saw, tokens: runs.get(name).tokens };
}

const CLIENTS = {
  "TypeScript 2": [...typescript("lasting-client"), "2"],
  "TypeScript 1": [...typescript("lasting-client"), "1"],
  "Python 2": python("lasting_client"),
  "Python 1": python("lasting_client", "mcp1"),
};

const mcpRun = (client, way, path) =>
  inRun(
    CLIENTS[client],
    (name) => [way, `${gateway}/mcp/${path}`, issuer, name, `${PATIENCE_SECONDS}`],
    way === "upgrade",
  );

const CARRIES_ON = { hears: true, next: "works", tokens: 2 };
const mustConnectAgain = (next) => ({ next, reconnected: "works" });

test.concurrent.each(Object.keys(CLIENTS))("%s opens its GET again with a new token", async (client) => {
  expect(await mcpRun(client, "stream", "typescript/session")).toEqual(CARRIES_ON);
});

test.concurrent.each(["TypeScript 2", "TypeScript 1"])("%s opens HTTP+SSE again with a new token", async (client) => {
  expect(await mcpRun(client, "stream", "typescript/sse")).toEqual(CARRIES_ON);
});

test.concurrent.each([
  ["TypeScript 2", "control-plane/sse", "ProtocolError"],
  ["TypeScript 1", "control-plane/sse", "McpError"],
  ["Python 2", "typescript/sse", "ConnectionClosedError"],
  ["Python 1", "typescript/sse", "ClosedResourceError"],
])("%s must connect again to %s after its token has expired", async (client, path, error) => {
  expect(await mcpRun(client, "stream", path)).toEqual({ hears: false, tokens: 2, ...mustConnectAgain(error) });
});

test.concurrent.each([
  ["TypeScript 2", "remote"],
  ["Python 2", "SubscriptionLost"],
])("%s learns that its subscriptions/listen has ended, and can listen again", async (client, ends) => {
  expect(await mcpRun(client, "listen", "typescript")).toEqual({ ends, hearsAgain: true, next: "works", tokens: 2 });
});

test.concurrent.each([
  ["TypeScript", "jsonrpc", "Error"],
  ["TypeScript", "rest", "A2AError"],
  ["Python", "jsonrpc", "InvalidRequestError"],
  ["Python", "rest", "A2AClientError"],
])("%s learns that its A2A subscription on %s has ended, and can subscribe again", async (language, binding, error) => {
  const command = language === "Python" ? python("lasting_subscriber") : typescript("lasting-subscriber");
  const card = cards[INTERFACES.findIndex((each) => each.binding === binding)];
  const saw = await inRun(command, (name) => [card, gateway + AGENT, issuer, name]);
  const ends = expect.stringMatching(`^${error}: .*The token has expired`);
  expect(saw).toEqual({ ends, again: "TASK_STATE_WORKING", tokens: 2 });
});

test.concurrent.each([
  ["TypeScript 2", "SdkHttpError"],
  ["TypeScript 1", "StreamableHTTPError"],
  ["Python 2", "SessionNotFoundError"],
  ["Python 1", "McpError"],
])("%s must connect again after a session that the gate never saw opened", async (client, error) => {
  const saw = await mcpRun(client, "upgrade", "typescript/session");
  expect(saw).toEqual({ before: "works", tokens: 1, ...mustConnectAgain(error) });
});
