// `cacheScope` is rewritten as it streams by, and only where callers need a token.

import { expect, test } from "vitest";
import { a2aSteps } from "../../dist/gate/a2a/steps.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { mcpSteps } from "../../dist/gate/mcp/steps.js";
import { cacheHeaders } from "../../dist/gate/reply/caching.js";
import { rpc } from "../support/http.js";
import { holdSession } from "../support/sessions.js";
import { gateWith, ISSUER } from "./calls.js";

const settings = {
  gate: {},
  mcp: { servers: { files: { url: "http://files/mcp" } } },
  a2a: { agents: { weather: { url: "http://weather/a2a", ownership: "off" } } },
};
const open = await gateWith(settings, McpReader);
const gate = await gateWith(
  { ...settings, publicUrl: "https://agents.example", auth: { issuer: ISSUER, jwks: `${ISSUER}/jwks` } },
  McpReader,
);
await holdSession(gate, mcpSteps, "ann", "/mcp/files", "s");
const READING = { path: "/mcp/files", body: rpc("resources/read", { uri: "file:///a" }) };
const RESUMING = { verb: "GET", path: "/mcp/files", headers: { "mcp-session-id": "s", "last-event-id": "1" } };

test.each([
  '{"id":1,"result":{"contents":[{"cacheScope":"public"}], "cacheScope" : SCOPE ,"ttlMs":5}}',
  '[{"id":1,"Result":{"cacheScope":SCOPE,"CACHE\\u0053COPE":SCOPE}}]',
  'id: 2\ndata: {"id":1,"result":\ndata: {"cacheScope":SCOPE}}\n\n',
])("%s becomes private, however it is cut into chunks", async (form) => {
  for (const request of [READING, RESUMING]) {
    for (const scope of ['"public"', '"p\\u0075blic"', "null"]) {
      for (const chunkBytes of [1, 5, Infinity]) {
        const { answer } = await gate.begin(mcpSteps, "ann", request);
        expect(await answer(form.replaceAll("SCOPE", scope), 200, chunkBytes)).toBe(
          form.replaceAll("SCOPE", '"private"'),
        );
      }
    }
  }
});

test("what anyone may have stays public", async () => {
  const sent = '{"id":1,"result":{"cacheScope":"public"}}';
  const { answer, call } = await open.begin(mcpSteps, undefined, READING);
  expect(await answer(sent)).toBe(sent);
  expect(cacheHeaders(call, new Map([["cache-control", "public"]]), false)).toEqual({ set: [], remove: [] });
});

test.each([
  [{}, undefined],
  [{ expires: "0" }, "private"],
  [{ "cache-control": 'PUBLIC,private="set-cookie, x", no-transform' }, "private, no-transform"],
])("the headers %j get cache-control: %s", async (headers, expected) => {
  const { call } = await gate.begin(mcpSteps, "ann", READING);
  expect(cacheHeaders(call, new Map(Object.entries(headers)), false).set[0]?.[1]).toBe(expected);
});

test("the gate sees the headers of an unknown A2A method's reply, if the caller has an identity", async () => {
  const request = { path: "/a2a/weather", body: rpc("acme/Unknown") };
  const calls = [await open.begin(a2aSteps, "ann", request), await open.begin(a2aSteps, undefined, request)];
  expect(calls.map(({ runner }) => runner.readsReply)).toEqual([true, false]);
});

test("at shutdown, the gate stays until it has read the result", async () => {
  const { runner, answer } = await gate.begin(mcpSteps, "ann", READING);
  expect(runner.mayLeave(true)).toBe(false);
  await answer('{"id":1,"result":{}}');
  expect(runner.mayLeave(false)).toBe(true);
});
