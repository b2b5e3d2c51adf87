// The bytes of a notice, with a backend that sends only what the test writes. It has no store, so one process remembers.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { GATE_PROCESSOR } from "../../src/contract/processors.js";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { EVENTS, event, openStream, reload, startHolder } from "../support/streams.js";

const PATH = "/mcp/desk";
const CHANGED = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
const asEvent = (value) => `event: message\n${event(value)}`;
const _meta = { "io.modelcontextprotocol/subscriptionId": "l1" };
const acknowledged = (notifications) =>
  event({ jsonrpc: "2.0", method: "notifications/subscriptions/acknowledged", params: { notifications, _meta } });

/** As on Envoy Gateway, which has no setting for it. */
function withoutDuplex({ manager }) {
  const gate = manager.http_filters.find(({ name }) => name === GATE_PROCESSOR.filter);
  delete gate.typed_config.grpc_service.initial_metadata;
}

describe.each([
  ["the printed config", undefined],
  ["an Envoy that takes no event unasked", withoutDuplex],
])("with %s", (_, patch) => {
  let stack: AccessStack;
  let holder;
  beforeAll(async () => {
    holder = await startHolder();
    const desk = { url: `${holder.url}/mcp`, tools: { look: "read", edit: "write" } };
    const access = { all: { who: "anyone", mcp: { desk: "write" } } };
    stack = await startAccessStack({ patch, config: () => ({ store: "none", mcp: { servers: { desk } }, access }) });
  });
  afterAll(() => stack.stop());

  function changeTools(): Promise<void> {
    const settings = parse(readFileSync(stack.configFile, "utf8"));
    const { mcp } = settings.access.all;
    mcp.desk = mcp.desk === "read" ? "write" : "read";
    return reload(stack.configFile, settings, stack.waybills);
  }

  async function ask(sub, { headers = {}, ...request }) {
    const bearer = await stack.signer.bearer(PATH, { sub });
    return openStream(stack.envoy.url, { path: PATH, ...request, headers: { ...bearer, ...headers } });
  }

  /** The backend answers with these headers. */
  async function open(sub, request, headers: object = EVENTS) {
    const client = await ask(sub, request);
    const { response } = await until("the request", () => holder.held.get(client.id));
    response.writeHead(200, headers).flushHeaders();
    await until("the headers", () => client.status);
    return { client, server: response };
  }

  async function handshake(sub, method, capabilities) {
    const request = { body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: {} }) };
    const { client, server } = await open(sub, request, { "content-type": "application/json", "mcp-session-id": sub });
    server.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result: { capabilities } }));
    await until("the result", () => client.ending);
    const headers = { "mcp-session-id": client.headers["mcp-session-id"], "mcp-protocol-version": "2025-11-25" };
    return { declared: JSON.parse(client.body).result.capabilities, get: { verb: "GET", headers } };
  }

  test.each([
    ["initialize", { tools: { listChanged: false }, logging: {} }, { tools: { listChanged: true }, logging: {} }],
    ["initialize", { resources: {} }, { resources: {} }],
    ["server/discover", { prompts: {} }, { prompts: { listChanged: true } }],
    ["server/discover", { tools: { listChanged: false } }, { tools: { listChanged: false } }],
  ])("%s with %j declares %j", async (method, capabilities, declared) => {
    expect((await handshake("ann", method, capabilities)).declared).toEqual(declared);
  });

  test.each([
    [200, '{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"no"}}'],
    [200, '{"jsonrpc":"2.0","id":1,"result":null}'],
    [200, '{"jsonrpc":"2.0","id":1,"result":{"capabilities":null}}'],
    [200, '{"jsonrpc":"2.0","id":1,"result":{"capabilities":{"tools":true,"prompts":null}}}'],
    [502, "<h1>Bad gateway</h1>"],
  ])("a handshake's answer %i %s passes as it is", async (status, body) => {
    for (const method of ["initialize", "server/discover"]) {
      const client = await ask("ann", { body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: {} }) });
      const { response } = await until("the request", () => holder.held.get(client.id));
      response.writeHead(status, { "content-type": status === 200 ? "application/json" : "text/html" }).end(body);
      await until("the answer", () => client.ending);
      expect(client).toMatchObject({ status, body });
    }
  });

  test("a result with large icons, in lines that end in CRLF, declares it too", async () => {
    const { client, server } = await open("ann", {
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize" }),
    });
    const serverInfo = { icons: [{ src: `data:image/png;base64,${"A".repeat(600_000)}` }] };
    const json = JSON.stringify(
      { jsonrpc: "2.0", id: 1, result: { capabilities: { tools: {} }, serverInfo } },
      null,
      1,
    );
    const lines = `${json.replace(/^.*/gm, "data: $&\r")}\n\r\n`;
    server.write(lines.slice(0, 300_000));
    // Or Envoy would show the gate both parts at once.
    await sleep(300);
    server.end(lines.slice(300_000));
    await until("the result", () => client.ending);
    const { result } = JSON.parse(client.body.replace(/^data:/gm, ""));
    expect(result.capabilities).toEqual({ tools: { listChanged: true } });
    expect(result.serverInfo.icons[0].src.length).toBe(serverInfo.icons[0].src.length);
  });

  test("a change that is taken back at once is told, since the client may have seen it", async () => {
    const { get } = await handshake("flo", "initialize", { tools: {} });
    const { client, server } = await open("flo", get);
    server.write(": ping\n\n");
    await changeTools();
    await changeTools();
    await until("the notice, or the end", () => client.ending || client.body.includes("list_changed"));
    const told = client.ending ? await ask("flo", get) : client;
    await until("the notice", () => told.body.includes("list_changed"));
    client.close();
  });

  test("a silent GET is ended, and the next gets the notice alone, once", async () => {
    const { get } = await handshake("bob", "initialize", { tools: {} });
    const first = await open("bob", get);
    await changeTools();
    await until("the end of the first", () => first.client.ending);
    const second = await ask("bob", { ...get, headers: { ...get.headers, "last-event-id": "e7" } });
    await until("the end of the second", () => second.ending);
    expect(second).toMatchObject({ status: 200, headers: EVENTS, body: `event: message\n${event(CHANGED, "e7")}` });
    expect(holder.held.has(second.id)).toBe(false);
    (await open("bob", get)).client.close();
  });

  test("a change between two streams is told on the second", async () => {
    const { get } = await handshake("cy", "initialize", { tools: {} });
    const first = await open("cy", get);
    first.server.end();
    await until("the end of the first", () => first.client.ending);
    await changeTools();
    const second = await ask("cy", get);
    await until("the end of the second", () => second.ending);
    expect(second.body).toBe(asEvent(CHANGED));
  });

  test("of two clients with no session, the one that has been told leaves the other its notice", async () => {
    const get = (more = {}) => ({ verb: "GET", headers: { "mcp-protocol-version": "2025-11-25", ...more } });
    const streams = [await open("ed", get()), await open("ed", get())];
    for (const { server } of streams) server.end();
    await until("their ends", () => streams.every(({ client }) => client.ending));
    await changeTools();
    for (const _ of streams) {
      const told = await ask("ed", get());
      await until("the notice", () => told.ending);
      expect(told.body).toContain(event(CHANGED));
      await open("ed", get({ "last-event-id": /^id: (.*)/m.exec(told.body)[1] }));
    }
  });

  test("a listen hears between two of the server's events, under its own id", async () => {
    const version = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
    const params = { notifications: { toolsListChanged: true, resourcesListChanged: true }, _meta: version };
    const { client, server } = await open("di", {
      headers: { "mcp-protocol-version": "2026-07-28", "mcp-method": "subscriptions/listen" },
      body: JSON.stringify({ jsonrpc: "2.0", id: "l1", method: "subscriptions/listen", params }),
    });
    server.write(acknowledged({ resourcesListChanged: true }));
    await changeTools();
    await until("the notice", () => {
      server.write(": ping\n\n");
      return client.body.includes("list_changed");
    });
    expect(client.body.replaceAll(": ping\n\n", "")).toBe(
      acknowledged({ resourcesListChanged: true, toolsListChanged: true }) + asEvent({ ...CHANGED, params: { _meta } }),
    );
    client.close();
  });
});
