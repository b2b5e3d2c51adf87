// A standing stream can last for weeks, and a large config takes tens of megabytes.
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { parseConfig } from "../../dist/config/load.js";
import { GateExchange } from "../../dist/gate/exchange.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { OpenCalls } from "../../dist/gate/open-calls.js";
import { rpc } from "../support/http.js";
import { judge } from "../support/judge.js";
import { GATEWAY } from "../support/tokens.js";
import { gateWith, ISSUER } from "./calls.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

const SETTINGS = {
  publicUrl: GATEWAY,
  auth: { issuer: ISSUER, jwks: "keys.json" },
  gate: { audit: true },
  access: { bob: { who: { sub: "bob" }, mcp: { files: "write" }, a2a: { ops: "write" } } },
  mcp: { servers: { files: { url: "http://files/mcp", tools: { look: "read" } } } },
  a2a: { agents: { ops: { url: "http://ops/a2a", ownership: "off" } } },
};
const gate = await gateWith(SETTINGS, McpReader);
const newConfig = () => parseConfig(JSON.stringify(SETTINGS), "test.yaml");

const MODERN = { "mcp-protocol-version": "2026-07-28", "mcp-method": "subscriptions/listen" };
const LISTEN = {
  _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" },
  notifications: { toolsListChanged: true },
};

test.each([
  ["GET", { path: "/mcp/files", verb: "GET", headers: { "mcp-protocol-version": "2025-11-25" } }],
  ["listen", { path: "/mcp/files", headers: MODERN, body: rpc("subscriptions/listen", LISTEN) }],
  ["subscription", { path: "/a2a/ops", headers: { "a2a-version": "1.0" }, body: rpc("SubscribeToTask", { id: "t" }) }],
])("an open %s lets go of the config that it began under", async (_, request) => {
  let inForce = newConfig();
  const first = new WeakRef(inForce);
  const openCalls = new OpenCalls(new Registry(), () => inForce);
  const exchange = new GateExchange(inForce, { ...gate.services, openCalls }, () => {});
  onTestFinished(() => exchange.closed());
  const sent = [];
  exchange.connect({ allowsDuplex: true, push: ({ body }) => sent.push(String(body)), interrupt: expect.unreachable });
  const { labels, notes } = judge(request, gate.config);
  const claims = { iss: ISSUER, aud: GATEWAY + request.path, sub: "bob", exp: 2 ** 33 };
  const metadata = (namespace) => (namespace === "waybill" ? { ...labels, ...notes } : claims);
  const headers = new Map(Object.entries({ ":path": request.path, ...request.headers }));
  await exchange.headers(
    { headers, continues: "body" in request, buffered: true },
    { streamsResponse: true, metadata },
  );
  if (request.body) await exchange.body(Buffer.from(request.body), false);
  const head = new Map(Object.entries({ ":status": "200", "content-type": "text/event-stream" }));
  await exchange.response.headers(head, false);

  inForce = newConfig();
  openCalls.judgeAgain();
  await setImmediate();
  await exchange.response.chunk(Buffer.from(": ping\n\n"), false);
  expect(sent).toEqual([": ping\n\n"]);
  collect();
  expect(first.deref() === undefined).toBe(true);
});
