// MCP's tasks through Envoy and two replicas, with the official servers and clients.
import { setMaxListeners } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { fetchWith } from "../harness/clients.js";
import { startAccessStack } from "../support/access-stack.js";
import { blocksOf } from "../support/blocks.js";
import { startPuppet } from "../support/gate.js";
import { rpc, send } from "../support/http.js";
import { startLegacyTasks, startModernTasks, TASK_TOOLS } from "../support/task-servers.js";

// The SDK's server adds a listener each time that tasks/result looks at its task.
setMaxListeners(0);

const [legacy, modern, puppet] = await Promise.all([startLegacyTasks(), startModernTasks(), startPuppet()]);
const URLS = {
  sessions: `${legacy.url}/sessions`,
  stateless: `${legacy.url}/stateless`,
  sse: `${legacy.url}/sse`,
  modern: `${modern.url}/mcp`,
  puppet: `${puppet.url}/mcp`,
};
const everywhere = (value) => Object.fromEntries(Object.keys(URLS).map((name) => [name, value]));
const rule = (sub, grant) => ({ who: { sub }, mcp: everywhere(grant) });
const stack = await startAccessStack({
  replicas: 2,
  config: () => ({
    mcp: { servers: Object.fromEntries(Object.entries(URLS).map(([name, url]) => [name, { url, tools: TASK_TOOLS }])) },
    access: {
      alice: rule("alice", ["payroll"]),
      bob: rule("bob", "write"),
      carol: rule("carol", ["look", { payroll: { text: { in: ["mine"] } } }]),
      dave: rule("dave", ["look", "payroll"]),
    },
  }),
});
afterAll(() => stack.stop());

const bearer = (sub, server) => stack.signer.bearer(`/mcp/${server}`, { sub });
const urlOf = (server) => new URL(`${stack.envoy.url}/mcp/${server}`);
const failureOf = (promise) =>
  promise.then(() => "no failure").catch(({ code, message }) => `${code} ${message.replace(/"id":\d+/, "")}`);

async function legacyClient(sub, server) {
  const client = new Client({ name: sub, version: "1" });
  const Transport = server === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  await client.connect(new Transport(urlOf(server), { fetch: fetchWith(await bearer(sub, server)) }));
  onTestFinished(() => client.close());
  const { tasks } = client.experimental;
  async function begin(name, values) {
    const request = { method: "tools/call", params: { name, arguments: values } };
    return (await client.request(request, CreateTaskResultSchema, { task: {} })).task.taskId;
  }
  async function pages() {
    const all = [await tasks.listTasks()];
    while (all.at(-1).nextCursor) all.push(await tasks.listTasks(all.at(-1).nextCursor));
    return all;
  }
  const result = async (id) => (await tasks.getTaskResult(id, CallToolResultSchema)).content[0].text;
  return { tasks, begin, pages, result };
}

async function modernClient(sub) {
  const tasks = new TasksClientExtension();
  const options = { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: {} }, extensions: [tasks] };
  const client = new ModernClient({ name: sub, version: "1" }, options);
  await client.connect(new ModernTransport(urlOf("modern"), { fetch: fetchWith(await bearer(sub, "modern")) }));
  onTestFinished(() => client.close());
  const begin = async (name, text) => (await tasks.callTool({ name, arguments: { text } })).task.taskId;
  const answer = (id) => tasks.update(id, { who: { action: "accept", content: { name: sub } } });
  return { client, tasks, begin, answer };
}

/** Changes the rules, and waits until every replica has them. Envoy keeps its own. */
async function withRules(access) {
  const before = readFileSync(stack.configFile, "utf8");
  const reload = async (text) => {
    const seen = stack.waybills.map(({ lines }) => lines.length);
    writeFileSync(stack.configFile, text);
    const isReload = ({ msg }) => /config reloaded/.test(msg);
    await Promise.all(
      stack.waybills.map((each, n) => each.wait("a reload", () => each.lines.slice(seen[n]).find(isReload))),
    );
  };
  const config = parse(before);
  await reload(stringify({ ...config, access: { ...config.access, ...access } }));
  onTestFinished(() => reload(before));
}

describe.each(["sessions", "stateless", "sse"])("the official 2025-11-25 server, %s", (server) => {
  test("a tool's grant is enough for one's own task, and write is not enough for another's", async () => {
    const [alice, bob] = await Promise.all([legacyClient("alice", server), legacyClient("bob", server)]);
    const done = await alice.begin("payroll", { text: "salaries" });
    const working = await alice.begin("payroll", { stays: true });
    for (const attempt of [(id) => bob.tasks.getTask(id), bob.result, (id) => bob.tasks.cancelTask(id)]) {
      const unknown = await failureOf(attempt("unknown"));
      expect([await failureOf(attempt(done)), await failureOf(attempt(working))]).toEqual([unknown, unknown]);
      expect(unknown).toMatch(/-32602.*Task not found/);
    }
    // In another session, if there are any.
    const again = await legacyClient("alice", server);
    expect([await again.result(done), (await again.tasks.getTask(working)).status]).toEqual(["salaries", "working"]);
    expect((await again.tasks.cancelTask(working)).status).toBe("cancelled");
  });

  test("a list has only the caller's tasks, and its cursors give away no other", async () => {
    legacy.store.cleanup();
    const [alice, bob] = await Promise.all([legacyClient("alice", server), legacyClient("bob", server)]);
    const hers = [];
    for (let count = 0; count < 11; count++) hers.push(await alice.begin("payroll", { text: "salaries" }));
    const his = await bob.begin("look", { text: "weather" });
    const idsIn = (pages) => pages.flatMap(({ tasks }) => tasks.map(({ taskId }) => taskId));
    const pages = await bob.pages();
    expect([idsIn(pages), idsIn(await alice.pages())]).toEqual([[his], hers]);
    const { nextCursor } = pages[0];
    expect(hers.filter((id) => JSON.stringify(pages).includes(id))).toEqual([]);
    for (const cursor of [nextCursor, hers[9]])
      await expect(alice.tasks.listTasks(cursor)).rejects.toThrow("not one that");

    // The server's error quotes a cursor that has gone.
    legacy.store.tasks.delete(hers[9]);
    expect(await failureOf(bob.tasks.listTasks(nextCursor))).toMatch(
      /no page for this cursor\. Start again without one\.$/,
    );
  });
});

test("a task whose id comes on a resumed stream has its owner", async () => {
  const [alice, bob] = await Promise.all([legacyClient("alice", "sessions"), legacyClient("bob", "sessions")]);
  const id = await alice.begin("payroll", { text: "salaries", drops: true });
  expect([await alice.result(id), await failureOf(bob.result(id))]).toEqual([
    "salaries",
    expect.stringMatching(/not found/),
  ]);
});

test("a status for another's task is accepted like any other, and goes no further", async () => {
  const hers = await (await legacyClient("alice", "stateless")).begin("payroll", { stays: true });
  const headers = { ...(await bearer("bob", "stateless")), accept: "application/json, text/event-stream" };
  const replies = [];
  for (const taskId of ["run by the client", hers]) {
    const body = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tasks/status", params: { taskId } });
    const reply = await send(stack.envoy.url, { path: "/mcp/stateless", headers, body });
    replies.push([reply.status, reply.body]);
  }
  expect(replies).toEqual(Array(2).fill([202, ""]));
  await stack.envoy.line({ mcp_method: "notifications/tasks/status", response_code_details: "task_not_found" });
});

describe("the official 2026-07-28 server", () => {
  test("another's task gets the server's own error for an unknown one", async () => {
    const [alice, bob] = await Promise.all([modernClient("alice"), modernClient("bob")]);
    const id = await alice.begin("payroll", "salaries");
    const gone = await bob.begin("look", "weather");
    const { store } = modern;
    const [get, update, cancel] = [(each) => bob.tasks.get(each), bob.answer, (each) => bob.tasks.cancel(each)];
    const refused = await Promise.all([get, update, cancel].map((attempt) => failureOf(attempt(id))));
    await alice.answer(id);
    expect((await alice.tasks.waitFor(id)).result.content[0].text).toBe("salaries alice");
    store.close();
    expect(refused).toEqual(await Promise.all([get, update, cancel].map((attempt) => failureOf(attempt(gone)))));
  });

  test("a task that began under conditions takes no input, and can be read and cancelled", async () => {
    const carol = await modernClient("carol");
    const id = await carol.begin("payroll", "mine");
    await expect(carol.answer(id)).rejects.toThrow("began under conditions");
    expect((await carol.tasks.get(id)).status).toBe("input_required");
    await carol.tasks.cancel(id);
    const plain = await carol.begin("look", "weather");
    await carol.answer(plain);
    expect((await carol.tasks.waitFor(plain)).status).toBe("completed");
  });

  test("a list of tools is enough to listen for list changes, and not for resources", async () => {
    const { client } = await modernClient("alice");
    const subscription = await client.listen({ toolsListChanged: true });
    expect(subscription.honoredFilter).toMatchObject({ toolsListChanged: true });
    await subscription.close();
    await expect(client.listen({ resourceSubscriptions: ["file:///a"] })).rejects.toThrow("resources/subscribe");
  });
});

describe("what is taken away", () => {
  test("a removed grant ends an open tasks/result, and hides the tool's tasks alone", async () => {
    legacy.store.cleanup();
    const dave = await legacyClient("dave", "sessions");
    const [lost, kept] = [await dave.begin("payroll", { stays: true }), await dave.begin("look", { stays: true })];
    const waiting = [lost, kept].map((id) => dave.result(id).catch(({ message }) => message));
    await dave.tasks.getTask(lost);
    await withRules({ dave: rule("dave", ["look"]) });
    expect(await waiting[0]).toMatch("grant of the call that began it");
    await expect(dave.tasks.getTask(lost)).rejects.toThrow("grant of the call that began it");
    expect((await dave.pages())[0].tasks.map(({ taskId }) => taskId)).toEqual([kept]);
    await legacy.store.storeTaskResult(kept, "completed", { content: [{ type: "text", text: "weather" }] });
    expect(await waiting[1]).toBe("weather");
  });

  test("it also ends a tasks/result that has been resumed", async () => {
    const headers = { ...(await bearer("dave", "puppet")), "content-type": "application/json" };
    const post = async (body) => (await fetch(urlOf("puppet"), { method: "POST", headers, body })).text();
    const streaming = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
    puppet.answer = (_, response) => response.end('{"jsonrpc":"2.0","id":1,"result":{"task":{"taskId":"resumed"}}}');
    await post(rpc("tools/call", { name: "payroll", task: {} }));
    puppet.answer = (_, response) => streaming(response).end("id: first\ndata:\n\n");
    await post(rpc("tasks/result", { taskId: "resumed" }));
    puppet.answer = (_, response) => streaming(response).write(": open\n\n");
    const resumed = await fetch(urlOf("puppet"), { headers: { ...headers, "last-event-id": "first" } });
    await withRules({ dave: rule("dave", ["look"]) });
    expect(await resumed.text()).toMatch("access_denied");
  });

  test("a block on the tool does the same", async () => {
    const dave = await legacyClient("dave", "sessions");
    const id = await dave.begin("payroll", { stays: true });
    const waiting = failureOf(dave.result(id));
    await blocksOf(stack.configFile).during(["--name", "sessions/payroll"], async () => {
      expect(await waiting).toMatch("has blocked");
      await expect(dave.tasks.getTask(id)).rejects.toThrow("has blocked");
    });
    expect((await dave.tasks.getTask(id)).status).toBe("working");
  });

  test("a task is out of reach once its arguments may fail the conditions", async () => {
    const [carol, dave] = await Promise.all([modernClient("carol"), modernClient("dave")]);
    const [judged, outright] = [await carol.begin("payroll", "mine"), await dave.begin("payroll", "all")];
    const only = (...values) => [{ payroll: { text: { in: values } } }];
    await withRules({ carol: rule("carol", only("mine", "ours")), dave: rule("dave", only("mine")) });
    expect((await carol.tasks.get(judged)).status).toBe("input_required");
    await expect(dave.tasks.get(outright)).rejects.toThrow("grant of the call");
  });

  test("a subscription to a resource ends with read, and one to list changes goes on", async () => {
    puppet.answer = (_, response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).write(": open\n\n");
    const headers = { ...(await bearer("bob", "puppet")), "content-type": "application/json" };
    const listen = (notifications) =>
      fetch(urlOf("puppet"), { method: "POST", headers, body: rpc("subscriptions/listen", { notifications }) });
    const [resources, lists] = [
      await listen({ resourceSubscriptions: ["a"] }),
      await listen({ resourcesListChanged: true }),
    ];
    await withRules({ bob: rule("bob", ["look"]) });
    expect(await resources.text()).toMatch("resources/subscribe");
    expect((await listen({ resourceSubscriptions: ["a"] })).status).toBe(403);
    await lists.body.cancel();
  });
});
