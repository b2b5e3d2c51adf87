import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventIds } from "../../dist/gate/mcp/event-ids.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { resumption } from "../../dist/gate/mcp/resumption.js";
import { ownSession } from "../../dist/gate/mcp/session-owner.js";
import { StoreError } from "../../dist/store/engine.js";
import { toolCall } from "../support/http.js";
import { gateWith } from "./calls.js";

const SETTINGS = {
  gate: {},
  mcp: { servers: { files: { url: "http://files/mcp" }, tickets: { url: "http://tickets/mcp" } } },
};
const [recording, sealing] = [await gateWith(SETTINGS, McpReader), await gateWith(SETTINGS, McpReader)];
sealing.services.givenEvents = undefined;

const NOTE = '{"jsonrpc":"2.0","method":"notifications/message"}';
const IN_SESSION = { "mcp-session-id": "s" };
const GET = { verb: "GET", path: "/mcp/files", headers: IN_SESSION };
const CALL = { path: "/mcp/files", headers: IN_SESSION, body: toolCall("read") };
const idsIn = (text) => [...text.matchAll(/^id: ?(.+)$/gm)].map(([, id]) => id);

describe.each([
  ["a store", recording],
  ["no store", sealing],
])("with %s", (_, gate) => {
  async function begin(request) {
    const begun = await gate.begin([eventIds], "alice", request);
    await begun.runner.checkReplyHead(200, new Map([["content-type", "text/event-stream"]]));
    return begun;
  }
  const streamed = async (request, text, chunkBytes?) => (await begin(request)).answer(text, 200, chunkBytes);

  /** The Last-Event-ID that the server gets. */
  async function forwarded(eventId, who = "alice", request: { headers? } = GET) {
    const { decision } = await gate.begin([eventIds], who, {
      ...request,
      headers: { ...request.headers, "last-event-id": eventId },
    });
    return decision.remove.includes("last-event-id") ? undefined : (decision.set[0]?.[1] ?? eventId);
  }

  test.each([
    ["the standing stream", GET],
    ["a call", CALL],
  ])("an id of %s reaches the server only from its caller, in its session", async (name, request) => {
    const [given] = idsIn(await streamed(request, `id: ${name}\ndata: ${NOTE}\n\n`));
    expect(await forwarded(given)).toBe(name);
    const others = [
      forwarded(given, "bob"),
      forwarded(given, "alice", { ...GET, headers: { "mcp-session-id": "another" } }),
      forwarded(given, "alice", { ...GET, headers: {} }),
      forwarded(given, "alice", { ...GET, path: "/mcp/tickets" }),
      forwarded(given, "alice", CALL),
      forwarded(`${given},${given}`),
      forwarded("never given"),
      forwarded(""),
    ];
    expect(await Promise.all(others)).toEqual(others.map(() => undefined));
  });

  test.each(["\n", "\r\n", "\r"])("ids are found anywhere in an event, in any chunks, with %j", async (end) => {
    const lines = [
      "id: a",
      "data:",
      "",
      `data: ${NOTE}`,
      "id:b",
      "",
      "data: {",
      "id: c é",
      "data: }",
      "",
      "id",
      "",
      "",
    ];
    const sent = lines.join(end);
    const withoutIds = (text) => text.replace(/^id:.*$/gm, "");
    for (const chunkBytes of [1, 2, 7, Infinity]) {
      const received = await streamed(GET, sent, chunkBytes);
      expect(await Promise.all(idsIn(received).map((id) => forwarded(id)))).toEqual(["a", "b", "c é"]);
      expect(withoutIds(received)).toBe(withoutIds(sent));
      expect(received === sent).toBe(gate === recording);
    }
  });

  test("at shutdown the gate stays with a stream that has ids for as long as it can", async () => {
    const { runner, answer } = await begin(CALL);
    expect(runner.mayLeave(false)).toBe(true);
    await answer("id: 1\ndata:\n\n");
    expect([runner.mayLeave(false), runner.mayLeave(true)]).toEqual([false, true]);
  });
});

test.each([
  ["its id", [resumption, eventIds]],
  ["its session", [ownSession]],
])("a GET gets a stream that ends at its own id while the store cannot check %s", async (_, steps) => {
  const outage = vi.spyOn(recording.store, "ready").mockRejectedValue(new StoreError("down"));
  onTestFinished(() => outage.mockRestore());
  const request = { ...GET, headers: { ...IN_SESSION, "last-event-id": "7" } };
  const { decision } = await recording.begin(steps, "alice", request);
  expect(decision.failure).toMatchObject({ reason: "store_unavailable", httpStatus: 200 });
  expect(decision.json).toMatch(/^id: 7\nevent: error\ndata: .*store is down.*\n\n$/);
});
