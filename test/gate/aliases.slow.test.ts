// What a server whose sessions look like the Python SDK's is sent, and what its clients get back.
// `../interop/crossing.test.ts` has the real SDK.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { rpc } from "../support/http.js";
import { EVENTS, event, notice, openStream, startHolder } from "../support/streams.js";

const PATH = "/mcp/files";
const pythonSession = () => randomUUID().replaceAll("-", "");
const look = (id: string) =>
  `{"params":{"name":"look","arguments":{"id":1}},"id": ${id} ,"method":"tools/call","jsonrpc":"2.0"}`;
const result = (id: string, text = "") => `{"jsonrpc":"2.0","id":${id},"result":{"content":[],"text":"${text}"}}`;
const idIn = ({ upstream }) => JSON.stringify(JSON.parse(upstream.body).id);
const eventIdIn = ({ client }) => until("an event's id", () => /^id: ?(.*)\n/m.exec(client.body)?.[1]);

describe.each(["a store", "no store"])("with %s", (kind) => {
  let holder: Awaited<ReturnType<typeof startHolder>>;
  let stack: AccessStack;

  async function send(sub: string, request) {
    const headers = { ...(await stack.signer.bearer(PATH, { sub, roles: ["approver"] })), ...request.headers };
    const client = openStream(stack.envoy.url, { path: PATH, ...request, headers });
    await until("the request", () => holder.held.get(client.id) ?? client.ending);
    return { client, upstream: holder.held.get(client.id) };
  }

  /** Gives the function that sends requests in it. */
  async function openSession(sub: string, { id = pythonSession(), hasEventStore = true } = {}) {
    const { client, upstream } = await send(sub, { body: rpc("initialize") });
    const answer = event({ jsonrpc: "2.0", id: 1, result: {} }, hasEventStore ? randomUUID() : undefined);
    upstream.response.writeHead(200, { ...EVENTS, "mcp-session-id": id }).end(answer);
    await until("the session", () => client.ending);
    const session = { "mcp-session-id": client.headers["mcp-session-id"] };
    return (request) => send(sub, { ...request, headers: { ...session, ...request.headers } });
  }

  /** Has the server send one event on this stream, and then resumes it from there. */
  async function resumed(inSession, stream) {
    stream.upstream.response.writeHead(200, EVENTS).end(notice("working", "e1"));
    return inSession({ verb: "GET", headers: { "last-event-id": await eventIdIn(stream) } });
  }

  beforeAll(async () => {
    holder = await startHolder();
    const hasStore = kind === "a store";
    const tools = { look: "read", ...(hasStore && { deploy: { approval: { role: "approver" } } }) };
    const settings = hasStore
      ? { approvals: { publicUrl: "https://agents.example" } }
      : { store: "none", gate: { sealKey: { env: "SEAL_KEY" } } };
    const config = () => ({ ...settings, mcp: { servers: { files: { url: holder.url, tools } } } });
    stack = await startAccessStack({ config, replicas: 2, env: { SEAL_KEY: randomUUID() } });
    return stack.stop;
  });
  afterEach(() => {
    for (const { response } of holder.held.values()) response.destroy();
  });

  test.each(["1", '"1"', "9007199254740993", String.raw`"é\"\u0041\\"`])(
    "the id %s differs by session at the server, and comes back as it was written",
    async (id) => {
      const sessions = [await openSession("alice"), await openSession("alice"), await openSession("bob")];
      const calls = await Promise.all(sessions.map((inSession) => inSession({ body: look(id) })));
      expect(new Set(calls.map(idIn)).size).toBe(3);
      for (const call of calls) {
        expect(call.upstream.body).toBe(look(idIn(call)));
        call.upstream.response.setHeader("content-type", "application/json").end(result(idIn(call)));
        await until("the answer", () => call.client.ending);
        expect([call.client.ending, call.client.body]).toEqual(["complete", result(id)]);
      }
    },
  );

  test("a number's alias has no character at which an event store might part its ids", async () => {
    expect(idIn(await (await openSession("alice"))({ body: look("7") }))).toMatch(/^"[\da-z]+"$/);
  });

  test("an id comes back from a reply that is split within it, and the server's own requests keep theirs", async () => {
    const call = await (await openSession("alice"))({ body: look("7") });
    const events = (id: string) =>
      `${event({ jsonrpc: "2.0", id: 7, method: "ping" })}data: ${result(id, "x".repeat(20_000_000))}\n\n`;
    const sent = events(idIn(call));
    const middle = sent.indexOf(idIn(call)) + 5;
    call.upstream.response.writeHead(200, EVENTS).write(sent.slice(0, middle));
    await until("the server's request", () => call.client.body.includes("ping"));
    await setTimeout(50);
    call.upstream.response.end(sent.slice(middle));
    await until("the answer", () => call.client.ending, 30_000);
    expect(call.client.body === events("7")).toBe(true);
  });

  test("a cancellation names the alias, and an answer to the server keeps its id", async () => {
    const inSession = await openSession("alice");
    const call = await inSession({ body: look("7") });
    const cancel = (id) => `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${id}}}`;
    expect((await inSession({ body: cancel(7) })).upstream.body).toBe(cancel(idIn(call)));
    expect((await inSession({ body: result("7") })).upstream.body).toBe(result("7"));
  });

  test("a call is resumed, twice over, and its result has the client's id", async () => {
    const inSession = await openSession("alice");
    const call = await inSession({ body: look("7") });
    const { client, upstream } = await resumed(inSession, await resumed(inSession, call));
    expect(upstream.headers["last-event-id"]).toBe("e1");
    upstream.response.writeHead(200, EVENTS).write(`data: ${result(idIn(call))}\n\n`);
    await until("the result", () => client.body.includes("result"));
    expect(client.body).toContain(result("7"));
  });

  // Of the official clients, only TypeScript's version 1 takes the new id.
  test.each(["new", "first"])("once Envoy has wrapped a session's id anew, the %s id resumes a call", async (which) => {
    const own = pythonSession();
    const at = (address: string) => `${btoa(address)};UV:${btoa(own)}`;
    const inSession = await openSession("alice", { id: at("127.0.0.1:80") });
    const call = await inSession({ body: look("7") });
    call.upstream.response.writeHead(200, { ...EVENTS, "mcp-session-id": at("127.0.0.2:80") }).end(notice("", "e1"));
    const headers = { "last-event-id": await eventIdIn(call) };
    if (which === "new") headers["mcp-session-id"] = call.client.headers["mcp-session-id"];
    const { client, upstream } = await inSession({ verb: "GET", headers });
    expect(upstream.headers["last-event-id"]).toBe("e1");
    upstream.response.writeHead(200, EVENTS).write(`data: ${result(idIn(call))}\n\n`);
    await until("the result", () => client.body.includes("result"));
    expect(client.body).toContain(result("7"));
  });

  test("a standing stream, or a call with no alias, has nothing replayed", async () => {
    const inSession = await openSession("alice");
    for (const request of [{ verb: "GET" }, { body: look(`"${"x".repeat(300)}"`) }]) {
      const { upstream } = await resumed(inSession, await inSession(request));
      expect(upstream.headers).not.toHaveProperty("last-event-id");
    }
  });

  test("the session of another SDK keeps its ids, and its standing stream is replayed", async () => {
    const inSession = await openSession("alice", { id: randomUUID() });
    expect((await inSession({ body: look("7") })).upstream.body).toBe(look("7"));
    const { upstream } = await resumed(inSession, await inSession({ verb: "GET" }));
    expect(upstream.headers["last-event-id"]).toBe("e1");
  });

  if (kind === "no store") return;

  test("a session that began with no event ids keeps its ids, and so resumes no call", async () => {
    const inSession = await openSession("alice", { hasEventStore: false });
    const call = await inSession({ body: look("7") });
    expect(call.upstream.body).toBe(look("7"));
    const { client, upstream } = await resumed(inSession, call);
    expect([upstream, JSON.parse(client.body).error.data]).toEqual([undefined, { reason: "reply_withheld" }]);
  });

  test("a later page of tasks is asked for with both the alias and the server's cursor", async () => {
    const inSession = await openSession("alice");
    async function page(params) {
      const call = await inSession({ body: rpc("tasks/list", params, 7) });
      const sent = JSON.parse(call.upstream.body);
      const answer = { jsonrpc: "2.0", id: sent.id, result: { tasks: [], nextCursor: "next" } };
      call.upstream.response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
      await until("the page", () => call.client.ending);
      return { sent, got: JSON.parse(call.client.body) };
    }
    const first = await page({});
    const { sent, got } = await page({ cursor: first.got.result.nextCursor });
    expect([sent.id, sent.params.cursor, got.id]).toEqual([first.sent.id, "next", 7]);
  });

  test("an approved call has an alias too, and its retry gets the stored result under its own id", async () => {
    const approvals = async (sub: string, path: string, body = {}) => {
      const bearer = await stack.signer.bearer("/approvals", { sub, roles: ["approver"] });
      const headers = { ...bearer, "content-type": "application/json" };
      const url = `${stack.envoy.url}/approvals${path}`;
      return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
    };
    const { approvalId } = await approvals("alice", "", {
      server: "files",
      tool: "deploy",
      arguments: {},
      reason: "x",
    });
    await approvals("bob", `/${approvalId}/approve`);
    const inSession = await openSession("alice");
    const deploy = (id: number) =>
      inSession({ body: rpc("tools/call", { name: "deploy", arguments: { approvalId } }, id) });

    const call = await deploy(7);
    expect(idIn(call)).toBe(idIn(await inSession({ body: look("7") })));
    expect(idIn(call)).not.toBe("7");
    call.upstream.response.writeHead(200, EVENTS).end(`data: ${result(idIn(call), "done")}\n\n`);
    await until("the answer", () => call.client.ending);
    expect(call.client.body).toBe(`data: ${result("7", "done")}\n\n`);
    expect(JSON.parse((await deploy(8)).client.body)).toMatchObject({ id: 8, result: { text: "done" } });
  });
});
