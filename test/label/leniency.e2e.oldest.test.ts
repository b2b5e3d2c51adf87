// Waybill is no stricter than the protocols, or than Envoy.

import { ClientFactory } from "a2a-sdk-v03/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { AGENT, ASKING, approvalSettings, steps } from "../support/approvals.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { openStream } from "../support/sessions.js";

let gate: Gate;
let puppet;

beforeAll(async () => {
  puppet = await startPuppet();
  const settings = approvalSettings(puppet.url);
  settings.mcp.servers.staging.tools["Roll back: é"] = { approval: { role: "deploy-approver" } };
  settings.mcp.servers.old = { url: `${puppet.url}/v1/sse`, messages: "/v1/post" };
  gate = await startGate({ ...settings, a2a: { agents: { weather: { url: `${puppet.url}/a2a` } } } });
});
afterAll(() => gate.stop());

test("a GET with no session on a server with approvals gets a 405, and no row", async () => {
  const { status, headers } = await gate.as(AGENT, { verb: "GET", path: "/mcp/control-plane" });
  expect([status, headers.allow, await gate.audit()]).toEqual([405, "POST, DELETE", []]);
});

test.each(["/mcp/control-plane", "/a2a/weather"])("an unknown method at %s is -32601", async (path) => {
  expect((await gate.as(AGENT, { path, body: rpc("no/such") })).json.error.code).toBe(-32601);
});

test("in MCP 2026-07-28 it also has the status 404", async () => {
  const headers = { "mcp-protocol-version": "2026-07-28" };
  expect((await gate.as(AGENT, { path: "/mcp/control-plane", body: rpc("no/such"), headers })).status).toBe(404);
});

test("the v0.3 SDK reads the error for a task that it cannot resubscribe to", async () => {
  const card = { name: "weather", url: `${gate.envoy.url}/a2a/weather`, capabilities: { streaming: true } };
  const client = await new ClientFactory().createFromAgentCard(card);
  const events = client.resubscribeTask({ id: "unknown" }, { serviceParameters: await gate.bearer(AGENT) });
  await expect(events.next()).rejects.toThrow(/Task not found/);
});

test.each([
  ["nbf 8 s ahead", { nbf: Math.floor(Date.now() / 1000) + 8 }, {}],
  ["exp 8 s ago", () => ({ exp: Math.floor(Date.now() / 1000) - 8 }), {}],
  ["50 KB of headers", {}, { cookie: "a".repeat(50_000) }],
])("approvals take a request with %s, as Envoy does", async (_, claims, headers) => {
  const who = { ...AGENT, ...(typeof claims === "function" ? claims() : claims) };
  const { json } = await gate.as(who, { path: "/approvals", body: JSON.stringify(ASKING), headers });
  expect(json).toMatchObject({ status: "pending" });
});

test("a tool with any printable name can be approved, and runs only then", async () => {
  const call = { server: "staging", name: "Roll back: é" };
  const { approved, redeem } = steps(gate);
  await redeem("never-asked", call);
  expect(puppet.requests).toEqual([]);
  await redeem(await approved({ server: call.server, tool: call.name }), call);
  expect(puppet.requests.map(({ headers }) => headers["x-mcp-toolname"])).toEqual(["Roll%20back%3A%20%C3%A9"]);
});

test("HTTP+SSE: no other path of the backend is published", async () => {
  await gate.as(AGENT, { path: "/mcp/old/~/mcp", body: rpc("ping") });
  expect(puppet.requests.at(-1).path).toBe("/v1/sse/~/mcp");
});

test.each([
  ["/v1/post?sessionId=1", "/v1/post?sessionId=1"],
  ["post/?session_id=2", "/v1/post/?session_id=2"],
  ["http://0.0.0.0:1/v1/sse/in?id=1", "/v1/sse/in?id=1"],
  ["?sessionid=4", "/v1/sse?sessionid=4"],
])("HTTP+SSE: a client that is told %s posts to %s", async (announced, inner) => {
  const url = `${gate.envoy.url}/mcp/old`;
  const { path, close } = await openStream(puppet, url, await gate.bearer(AGENT), announced);
  expect(path).toMatch(/^\/mcp\/old/);
  puppet.answer = (_, response) => response.writeHead(202).end("Accepted");
  expect((await gate.as(AGENT, { path, body: rpc("ping") })).status).toBe(202);
  expect(puppet.requests.at(-1)).toMatchObject({ path: inner, headers: { "x-mcp-servername": "old" } });
  await close();
});
