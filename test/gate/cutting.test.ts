// The moments that are too short to meet through Envoy: a change while a call is admitted, and the middle of an event.
import { setImmediate } from "node:timers/promises";
import { Registry } from "prom-client";
import { describe, expect, test, vi } from "vitest";
import { parseConfig } from "../../dist/config/load.js";
import { GateExchange } from "../../dist/gate/exchange.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { OpenCalls } from "../../dist/gate/open-calls.js";
import { EventOutlet } from "../../dist/gate/reply/event-outlet.js";
import { toolCall } from "../support/http.js";
import { gateWith, ISSUER } from "./calls.js";

const settings = (files) => ({
  publicUrl: "https://agents.example",
  auth: { issuer: ISSUER, jwks: "keys.json" },
  gate: { audit: true },
  access: { bob: { who: { sub: "bob" }, mcp: { files } } },
  mcp: { servers: { files: { url: "http://files/mcp", tools: { look: "read", write: "write" } } } },
});
const under = (folder) => [{ write: { path: { under: folder } } }];
const gate = await gateWith(settings(under("/home")), McpReader);

describe("a change that comes", () => {
  function begin(incident: string) {
    let inForce = gate.config;
    const openCalls = new OpenCalls(new Registry(), () => inForce);
    const exchange = new GateExchange(inForce, { ...gate.services, openCalls }, () => {});
    const interrupt = vi.fn();
    exchange.connect({ allowsDuplex: true, push: vi.fn(), interrupt });
    const labels = { mcp_servername: "files", mcp_method: "tools/call", mcp_toolname: "write", rpc_id: "1" };
    const claims = { iss: ISSUER, aud: "https://agents.example/mcp/files", sub: "bob" };
    const headers = new Map(Object.entries({ ":path": "/mcp/files", baggage: `incident.id=${incident}` }));
    const forwarded = { streamsResponse: true, metadata: (namespace) => (namespace === "waybill" ? labels : claims) };
    return {
      exchange,
      interrupt,
      head: () => exchange.headers({ headers, continues: true, buffered: true }, forwarded),
      body: () => exchange.body(Buffer.from(toolCall("write", { path: "/home/a/b" })), false),
      async grant(files) {
        inForce = parseConfig(JSON.stringify(settings(files)), "test.yaml");
        openCalls.judgeAgain();
        await setImmediate();
      },
    };
  }

  test("before the headers refuses the call", async () => {
    const call = begin("early");
    await call.grant("read");
    expect((await call.head()).localReply.reason).toBe("access_denied");
  });

  test.each([
    ["takes the tool away", "read", "access_denied"],
    ["leaves its arguments out", under("/home/c"), "access_denied"],
    ["still allows its arguments", under("/home/a"), undefined],
  ])("before the body, and %s, is obeyed", async (_, files, reason) => {
    const call = begin("uploading");
    await call.head();
    await call.grant(files);
    expect((await call.body()).localReply?.reason).toBe(reason);
    call.exchange.closed();
  });

  test("while the call's first row is written keeps it from the backend, and ends it in the trail", async () => {
    const { trail } = gate.services;
    const write = trail.before.bind(trail);
    const call = begin("writing");
    vi.spyOn(trail, "before").mockImplementationOnce((entry) => call.grant("read").then(() => write(entry)));
    await call.head();
    await call.body();
    expect(call.interrupt.mock.calls).toMatchObject([[{ localReply: { reason: "access_denied" } }]]);
    call.exchange.closed();
    await expect
      .poll(() => gate.rows("writing"), { timeout: 30_000 })
      .toEqual([
        ["call", undefined],
        ["outcome", "cut"],
      ]);
  });
});

describe("the gate's own event", () => {
  function outletAfter(chunks: string[], resumedFrom?: string) {
    const sent = { text: "", isEnded: false };
    const push = ({ body, ends }) => Object.assign(sent, { text: sent.text + Buffer.from(body), isEnded: ends });
    const outlet = new EventOutlet({ push }, resumedFrom);
    outlet.hasBegun = chunks.length > 0;
    const pass = (chunk: string) => outlet.pass(Buffer.from(chunk), {}, false);
    chunks.forEach(pass);
    return { outlet, sent, pass };
  }

  test.each(["\n", "\r\n", "\r"])(
    "never lands inside the backend's, at any split, with lines that end in %j",
    (end) => {
      const stream = `id: 1\ndata: {\n: note\ndata: ${"1".repeat(600)}}\n\n: ping\n`.replaceAll("\n", end);
      for (let split = 1; split < stream.length; split++) {
        const { outlet, sent, pass } = outletAfter([stream.slice(0, split)]);
        expect(outlet.add("data: own\n\n")).toBe(true);
        pass(stream.slice(split));
        const lines = sent.text.replace(/\r\n?/g, "\n");
        expect(lines, `split at ${split}`).toMatch(/^id: 1\ndata: \{\n: note\ndata: 1+\}\n\n(: ping\n)?data: own\n\n/);
      }
    },
  );

  test.each([
    [[], false],
    [["data: {}\n\n"], true],
    [["data: {}\n\nevent: message\n"], true],
    [["data: {}\n\nid: 2\n"], false],
    [["data: {}\n"], false],
    [[": pi"], false],
  ])("can end the stream after %j: %s", (chunks, fits) => {
    const { outlet, sent } = outletAfter(chunks);
    expect([outlet.endWith("data: last\n\n", {}), sent.isEnded]).toEqual([fits, fits]);
  });

  test.each([
    [": ping\n\n", "id: 7\ndata: last\n\n"],
    ["id: 8\ndata: {}\n\n", "data: last\n\n"],
  ])("repeats the client's place if %j has given it no other", (chunk, last) => {
    const { outlet, sent } = outletAfter([chunk], "7");
    outlet.endWith("data: last\n\n", {});
    expect(sent.text).toBe(chunk + last);
  });
});
