// Replies that are over before the gate has answered their headers. Envoy before 1.40 can lose the end of one.
import { beforeAll, expect, test } from "vitest";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { EVENTS, notice, openStream, startHolder } from "../support/streams.js";

const JSON_TYPE = { "content-type": "application/json" };
const CONFLICT = '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Conflict"}}';

let holder: Awaited<ReturnType<typeof startHolder>>;
let stack: AccessStack;

beforeAll(async () => {
  holder = await startHolder();
  stack = await startAccessStack({ config: () => ({ mcp: { servers: { files: { url: holder.url } } } }) });
  return stack.stop;
});

/** Gives what the client has once its response is over. */
async function exchange(body: string | undefined, reply: (response) => void) {
  const headers = await stack.signer.bearer("/mcp/files", { sub: "bob" });
  const client = openStream(stack.envoy.url, { path: "/mcp/files", verb: body ? "POST" : "GET", body, headers });
  reply((await until("the request", () => holder.held.get(client.id))).response);
  await until("the response to end", () => client.ending);
  return [client.status, client.body, client.ending];
}

test.each([
  ["a GET", undefined],
  ["a notification", '{"jsonrpc":"2.0","method":"notifications/initialized"}'],
  ["a client's answer", '{"jsonrpc":"2.0","id":1,"result":{}}'],
])("an empty event stream in reply to %s ends for the client too", async (_, body) => {
  expect(await exchange(body, (response) => response.writeHead(200, EVENTS).end())).toEqual([200, "", "complete"]);
});

test.each([
  ["one event", 200, EVENTS, notice("only")],
  ["an error", 409, JSON_TYPE, CONFLICT],
  ["an error of a stated length", 409, { ...JSON_TYPE, "content-length": CONFLICT.length }, CONFLICT],
  ["an empty error", 405, {}, ""],
  ["no body", 405, { "content-length": 0 }, ""],
  ["a large page", 502, { "content-type": "text/html" }, "<p>".repeat(1_000_000)],
])("a GET's reply with %s comes whole", async (_, status, head, body) => {
  const got = await exchange(undefined, (response) => response.writeHead(status, head).end(body));
  expect(got).toEqual([status, body, "complete"]);
});

test("a silent GET's headers do not wait for its first byte", async () => {
  const headers = await stack.signer.bearer("/mcp/files", { sub: "bob" });
  const client = openStream(stack.envoy.url, { path: "/mcp/files", verb: "GET", headers });
  (await until("the request", () => holder.held.get(client.id))).response.writeHead(200, EVENTS).flushHeaders();
  expect(await until("the headers", () => client.status)).toBe(200);
  client.close();
});

test("a GET's stream that the gate cannot read is replaced by an error", async () => {
  const head = { ...EVENTS, "content-encoding": "unknown" };
  const got = await exchange(undefined, (response) => response.writeHead(200, head).end("bytes"));
  expect(got).toEqual([502, expect.stringContaining('"jsonrpc"'), "complete"]);
});

test("a GET whose server hangs up gets Envoy's own error", async () => {
  const got = await exchange(undefined, (response) => response.destroy());
  expect(got).toEqual([503, expect.stringMatching(/./), "complete"]);
});
