// One reply that several of the gate's steps edit.
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchPath, until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { EVENTS, event, notice, openStream, startHolder } from "../support/streams.js";

const PATH = "/mcp/desk";
const TOOLS = [{ name: "look" }, { name: "edit" }];
const TASKS = [{ taskId: "another's", status: "working" }];

let stack: AccessStack;
let holder;
beforeAll(async () => {
  holder = await startHolder();
  const desk = { url: `${holder.url}/mcp`, tools: { look: "read", edit: "write" } };
  const access = { all: { who: "anyone", mcp: { desk: "read" } } };
  const store = scratchPath("waybill.db");
  stack = await startAccessStack({ config: () => ({ store, mcp: { servers: { desk } }, access }) });
});
afterAll(() => stack.stop());

/** The messages that the client gets of these events. */
async function received(method: string, events: string, params = {}, headers = {}) {
  const client = openStream(stack.envoy.url, {
    path: PATH,
    headers: { ...(await stack.signer.bearer(PATH, { sub: "ann" })), ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  });
  const { response } = await until("the request", () => holder.held.get(client.id));
  response.writeHead(200, EVENTS).write(events + notice("the end"));
  await until("the last event", () => client.ending || client.body.includes("the end"));
  client.close();
  expect(client.body).toContain("the end");
  return [...client.body.matchAll(/^data: ?(.+)/gm)].slice(0, -1).map(([, json]) => JSON.parse(json));
}

const answer = (result: object) => event({ jsonrpc: "2.0", id: 1, result });

test("a handshake's result that also has a list gets both edits", async () => {
  const [{ result }] = await received("initialize", answer({ capabilities: { tools: {} }, tools: TOOLS }));
  expect(result).toEqual({ capabilities: { tools: { listChanged: true } }, tools: [TOOLS[0]] });
});

test.each(["initialize", "tools/list"])("no later edit of %s's result brings back another's task", async (method) => {
  const [{ result }] = await received(method, answer({ capabilities: { tools: {} }, tools: TOOLS, tasks: TASKS }));
  expect(result.tasks).toEqual([]);
  expect(result.tools ?? []).not.toContainEqual(TOOLS[1]);
});

test("an event that one step drops stays dropped, whether another edits it before or after", async () => {
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const params = { notifications: {}, taskId: "another's" };
  const events =
    event({ jsonrpc: "2.0", method: "notifications/subscriptions/acknowledged", params }) + answer({ tools: TOOLS });
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "subscriptions/listen" };
  const listen = { notifications: { toolsListChanged: true }, _meta };
  expect(await received("subscriptions/listen", events, listen, headers)).toEqual([]);
});
