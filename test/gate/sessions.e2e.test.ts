// Each request takes the next of two replicas.
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { scratchFile, until } from "../harness/processes.js";
import { answering, DONE } from "../support/approvals.js";
import { startDns } from "../support/dns.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc, send, toolCall } from "../support/http.js";
import { opening, openSession, openStream, SESSION_NOT_FOUND } from "../support/sessions.js";

const PATH = "/mcp/files";
const LOOK = toolCall("look");
const HEADER = "mcp-session-id";
const UNKNOWN = [
  404,
  '{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found","data":{"reason":"session_not_found"}}}',
];

describe.each([
  ["a store", {}],
  ["no store", { store: "none", gate: { sealKey: { file: scratchFile("seal.key", `${randomUUID()}\r\n`) } } }],
])("with %s", (_, settings) => {
  const isSealed = "store" in settings;
  let gate: Gate;
  let puppet;
  let odd;

  beforeAll(async () => {
    [puppet, odd] = await Promise.all([startPuppet(), startPuppet()]);
    const servers = {
      files: { url: `${puppet.url}/mcp` },
      twin: { url: `${puppet.url}/twin` },
      named: { url: `${puppet.url.replace("127.0.0.1", "server.test")}/mcp` },
      old: { url: `${puppet.url}/sse`, messages: "/post" },
      odd: { url: `${odd.url}/v1`, messages: "/post" },
      beside: { url: `${odd.url}/v2` },
    };
    const recipes = [await startDns(["127.0.0.1"])];
    gate = await startGate({ mcp: { servers }, ...settings }, { replicas: 2, recipes });
  });
  afterAll(() => gate.stop());
  beforeEach(() => {
    puppet.answer = DONE;
  });

  const as = async (who, request) =>
    send(gate.envoy.url, { ...request, headers: { ...(await gate.bearer(who)), ...request.headers } });
  const open = (who, id?, path = PATH) => openSession(puppet, (request) => as(who, request), path, id);
  const stream = async (who, announced, server = "old") =>
    openStream(
      server.startsWith("odd") ? odd : puppet,
      `${gate.envoy.url}/mcp/${server}`,
      await gate.bearer(who),
      announced,
    );

  /** What the server got, or else the gate's answer. */
  async function fate(who, request, server = puppet) {
    server.requests.length = 0;
    const { status, body } = await as(who, { path: PATH, ...(!request.verb && { body: LOOK }), ...request });
    return server.requests[0] ?? [status, body];
  }

  test("a session is its opener's, on each replica and with each token, and the server gets its own id", async () => {
    const id = randomUUID();
    const headers = await open("alice", id);
    expect(headers[HEADER] === id).toBe(!isSealed);
    expect(Buffer.from(headers[HEADER].split(".").at(-1), "base64url").includes(id)).toBe(false);
    for (const request of [{}, {}, { verb: "GET" }, { body: '{"jsonrpc":"2.0","id":1,"result":{}}' }]) {
      const arrived = await fate({ sub: "alice", jti: randomUUID() }, { ...request, headers });
      expect(arrived.headers[HEADER]).toBe(id);
    }
  });

  test("to anyone else, it is as one that does not exist", async () => {
    const id = randomUUID();
    const [hers, his] = [(await open("alice", id))[HEADER], (await open("bob"))[HEADER]];
    for (const other of new Set([hers, id, "made-up"])) {
      const headers = { [HEADER]: other };
      for (const request of [
        { headers },
        { headers, verb: "GET" },
        { headers, verb: "DELETE" },
        { headers, body: rpc("initialize") },
        { headers, body: '{"jsonrpc":"2.0","method":"notifications/cancelled"}' },
        { headers: { ...headers, "mcp-protocol-version": "2026-07-28" } },
        { headers: { [HEADER]: [his, other] } },
        { headers: { [HEADER]: ["", other] } },
        { headers: { [HEADER]: his, mcp_session_id: other } },
        { headers: { [HEADER]: his }, path: `${PATH}?sessionId=${other}` },
      ]) {
        expect([request, await fate("bob", request)]).toEqual([request, UNKNOWN]);
      }
      expect(await fate(undefined, { headers })).toEqual(UNKNOWN);
    }
    expect(await fate("alice", { headers: { [HEADER]: hers } })).toHaveProperty("path");
  });

  test("callers with no token are one caller, apart from those with one", async () => {
    const headers = await open(undefined);
    expect(await fate(undefined, { headers })).toHaveProperty("path");
    expect(await fate("bob", { headers })).toEqual(UNKNOWN);
  });

  test("it is good only under the name that opened it", async () => {
    expect(await fate("alice", { path: "/mcp/twin", headers: await open("alice") })).toEqual(UNKNOWN);
  });

  test("an empty header is none", async () => {
    expect((await fate("bob", { headers: { [HEADER]: "" } })).headers).not.toHaveProperty(HEADER);
  });

  test("it stays on its server's replica inside Envoy's envelope", async () => {
    const [path, id] = ["/mcp/named", randomUUID()];
    const headers = await open("alice", id, path);
    expect(headers[HEADER]).toMatch(isSealed ? /^wb1\./ : /;UV:/);
    puppet.answer = opening(id);
    expect((await as("alice", { path, body: LOOK, headers })).headers[HEADER]).toBe(headers[HEADER]);
    expect(puppet.requests.at(-1).headers[HEADER]).toBe(id);
    for (const other of [headers[HEADER], id, `${btoa("127.0.0.1:1")};UV:${btoa(id)}`])
      expect(await fate("bob", { path, headers: { [HEADER]: other } })).toEqual(UNKNOWN);
  });

  test("a server may repeat the id, send it twice over, or change it", async () => {
    const headers = await open("alice", ["same", "same"]);
    puppet.answer = opening("same");
    const notice = { path: PATH, body: '{"jsonrpc":"2.0","method":"notifications/initialized"}', headers };
    expect((await as("alice", notice)).headers[HEADER]).toBe(headers[HEADER]);
    puppet.answer = opening("changed");
    const changed = { [HEADER]: (await as("alice", notice)).headers[HEADER] };
    expect((await fate("alice", { headers: changed })).headers[HEADER]).toBe("changed");
    expect(await fate("bob", { headers: changed })).toEqual(UNKNOWN);
  });

  test.each([
    ["another call", LOOK, 200],
    ["a failed initialize", rpc("initialize"), 400],
  ])("an id in the reply to %s opens nothing", async (_, body, status) => {
    puppet.answer = opening("stray", status);
    expect((await as("bob", { path: PATH, body })).headers).not.toHaveProperty(HEADER);
    expect(await fate("bob", { headers: { [HEADER]: "stray" } })).toEqual(UNKNOWN);
  });

  test.each([
    ["old", "/post?sessionId=ID", ["?session%49d=ID", "?a=1;Session_Id=ID", "?sessionId[]=ID", "/x?sessionid=ID"]],
    ["old", "/sse/in/?session_id=ID&v=1", ["/in?v=1&session_id=ID", "?session.id=ID"]],
    ["odd", "/post?sid=ID", ["/~/post?s%69d=ID", "/~/post/?x=1&sid=ID"]],
    ["odd", "/v1/messages/ID?v=1", ["/messages/ID", "/messages/ID/", "/Messages/ID;x", "/m%65ssages/ID?v=2"]],
  ])("HTTP+SSE: on the %s server, only the opener posts to %s", async (name, form, spellings) => {
    const [server, id] = [name === "odd" ? odd : puppet, randomUUID()];
    const hers = await stream("alice", form.replace("ID", id), name);
    const his = await stream("bob", form.replace("ID", randomUUID()), name);
    expect(hers.path.includes(id)).toBe(!isSealed);
    server.answer = answering("Accepted", 202);
    for (const _ of gate.waybills)
      expect((await fate("alice", { path: hers.path }, server)).path).toBe(form.replace("ID", id));

    const headers = await openSession(server, (request) => as("bob", request), `/mcp/${name}`);
    const paths = [hers.path, ...spellings.map((spelling) => `/mcp/${name}${spelling.replace("ID", id)}`)];
    for (const path of [...paths, hers.path.replace(id, "made-up"), `${his.path}&sessionId=${id}`]) {
      for (const request of [{ path }, { path, headers }])
        expect([request, await fate("bob", request, server)]).toEqual([request, UNKNOWN]);
    }
    await Promise.all([hers.close(), his.close()]);
  });

  test.each(["ID", "1234"])("HTTP+SSE: the bare address %s is its opener's too", async (id) => {
    const hers = await stream("alice", id, "odd/sse");
    odd.answer = answering("Accepted", 202);
    expect((await fate("alice", { path: hers.path }, odd)).path).toBe(`/v1/${id}`);
    expect(await fate("bob", { path: `/mcp/odd/${id}` }, odd)).toEqual(UNKNOWN);
    await hers.close();
  });

  test("HTTP+SSE: an address that is only a query lies at the stream's path", async () => {
    const hers = await stream("alice", "?sessionid=go", "odd/sse");
    odd.answer = answering("Accepted", 202);
    expect((await fate("alice", { path: hers.path }, odd)).path).toBe("/v1/sse?sessionid=go");
    await hers.close();
  });

  test("HTTP+SSE: an id in the path closes only the part of the backend in which it lies", async () => {
    const streams = [];
    for (const who of ["alice", "alice", "bob", "bob"])
      streams.push(
        await stream(who, streams.length < 2 ? `/v1/in/${randomUUID()}` : `/post?sid=${randomUUID()}`, "odd"),
      );
    odd.answer = DONE;
    for (const path of ["odd?v=1", "odd/mcp?v=1", "beside?v=1", "beside/x"])
      expect([path, await fate("carol", { path: `/mcp/${path}` }, odd)]).toEqual([path, odd.requests[0] ?? "passed"]);
    for (const path of ["odd/in/1", "odd/~/post?sid=1", "odd/I%6E;x/1?v=1"])
      expect([path, await fate("carol", { path: `/mcp/${path}` }, odd)]).toEqual([path, UNKNOWN]);
    await Promise.all(streams.map(({ close }) => close()));
  });

  test("an event of another name is no address, whatever it holds", async () => {
    for (const who of ["alice", "bob"]) {
      const { text, close } = await openStream(puppet, gate.envoy.url + PATH, await gate.bearer(who), "1/2", "ping");
      expect(text).toBe("event: ping\r\ndata: 1/2\r\n\r\n");
      await close();
    }
  });

  if (isSealed) return;

  test("an id that is given out again is withheld, under any name, and stays its owner's", async () => {
    const headers = await open("alice", "again");
    const own = await open("bob");
    puppet.answer = opening("again");
    for (const request of [{ path: PATH }, { path: "/mcp/twin" }, { path: PATH, body: LOOK, headers: own }]) {
      const reply = await as("bob", { body: rpc("initialize"), ...request });
      expect([reply.status, reply.headers[HEADER]]).toEqual([502, undefined]);
      expect(await fate("bob", { path: request.path, headers })).toEqual(UNKNOWN);
    }
    const { text, close } = await stream("bob", "/post?sessionId=again");
    expect(text).toContain("reply_withheld");
    expect(text).not.toContain("sessionId");
    await close();
    puppet.answer = DONE;
    expect(await fate("alice", { headers })).toHaveProperty("path");
  });

  const hasEnded = (request) => until("the end", async () => Array.isArray(await fate("alice", request)));

  test.each([
    ["a DELETE", { verb: "DELETE" }, (_, response) => response.writeHead(204).end()],
    ["the server's word that it is unknown", {}, SESSION_NOT_FOUND],
  ])("a session ends with %s", async (_, request, answer) => {
    const headers = await open("alice");
    puppet.answer = answer;
    await fate("alice", { ...request, headers });
    puppet.answer = DONE;
    await hasEnded({ headers });
  });

  test("it outlasts a DELETE that fails, and any other 404", async () => {
    const headers = await open("alice");
    puppet.answer = answering("No such page", 404);
    for (const request of [{ verb: "DELETE" }, {}, {}, {}])
      expect(await fate("alice", { ...request, headers })).toHaveProperty("path");
  });

  test("one of HTTP+SSE ends with its stream", async () => {
    const { path, close } = await stream("alice", "/post?sessionId=brief");
    await close();
    puppet.answer = DONE;
    await hasEnded({ path });
  });
});
