// The generated config suits the backends and clients that people really run.
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { doctor } from "../doctor/parts.js";
import { serve, until } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { startDns } from "../support/dns.js";
import { rpc, toolCall } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";

const PING = rpc("ping");
const DOCUMENT = "/.well-known/oauth-protected-resource";
let stack: Stack;

/** Redirects to wherever the request's header says. */
const redirecting = createServer((request, response) => {
  const location = String(request.headers["x-go-to"]).replace("INNER", request.headers.host);
  response.writeHead(307, { location }).end();
});
/** Would keep a connection for ten minutes, so it is Envoy that closes one. */
const patient = createServer({ keepAliveTimeout: 600_000 }, (_, response) => response.end("{}"));

/** Each knows only the sessions that it began. */
async function startReplicas(hosts: string[]) {
  let port = 0;
  for (const host of hosts) {
    const server = createServer(({ headers }, response) => {
      const session = headers["mcp-session-id"] ?? `at-${host}`;
      response.writeHead(session === `at-${host}` ? 200 : 404, { "mcp-session-id": session }).end(host);
    });
    await once(server.unref().listen(port, host), "listening");
    port = server.address().port;
  }
  return port;
}

beforeAll(async () => {
  const hosts = ["127.0.0.2", "127.0.0.3"];
  const replicasPort = await startReplicas(hosts);
  const redirectingUrl = await serve(redirecting.unref());
  const patientUrl = await serve(patient.unref());
  stack = await startStack({
    recipes: [await startDns(hosts)],
    flags: ["--hostname", "named.example"],
    config: ({ url }) => ({
      publicUrl: "https://agents.example",
      mcp: {
        servers: {
          files: { url: `${url}/mcp`, credential: { header: "x-key", env: "PATH" }, host: "files.example" },
          north: { url: `${url}/shelves?shelf=north&read_only=true` },
          south: { url: `${url}/shelves?read_only=true&shelf=south` },
          odd: {
            url: `${url}/odd`,
            tools: { "shelf:find": "read", "List Shelves": "read", other: "read", "é%": "write" },
          },
          moved: { url: `${redirectingUrl}/mcp`, host: "moved.example" },
          keyed: { url: `${redirectingUrl}/keyed?key=s3cret` },
          patient: { url: patientUrl.replace("127.0.0.1", "localhost") },
          replicas: { url: `http://replicas.test:${replicasPort}/mcp` },
        },
      },
      limits: [{ mcp: "odd", tool: "é%", rate: "1/d" }],
    }),
  });
});
afterAll(() => stack.stop());

test("doctor finds nothing", async () => expect(await doctor(stack)).toEqual({ exit: 0, errors: [], warnings: [] }));

test("Envoy closes an idle connection itself", async () => {
  const connected = once(patient, "connection");
  expect((await stack.call({ path: "/mcp/patient", body: PING })).status).toBe(200);
  const [socket] = await connected;
  await until("the end of the connection", () => socket.destroyed);
});

test("a session stays on its replica, and sessions are spread", async () => {
  const ping = (headers = {}) => stack.call({ path: "/mcp/replicas", body: PING, headers });
  const sessions = [await ping(), await ping()];
  expect(new Set(sessions.map(({ body }) => body)).size).toBe(2);
  for (const { headers, body } of sessions) {
    for (let call = 0; call < 4; call++) {
      expect(await ping({ "mcp-session-id": headers["mcp-session-id"] })).toMatchObject({ status: 200, body });
    }
  }
});

test("a session id cannot lead to another address", async () => {
  const encode = (value) => Buffer.from(value).toString("base64");
  const id = `${encode(new URL(stack.backend.url).host)};UV:${encode("x")}`;
  const reply = await stack.call({ path: "/mcp/replicas", body: PING, headers: { "mcp-session-id": id } });
  expect([reply.status, reply.arrived]).toEqual([404, undefined]);
});

describe("a page on loopback", () => {
  test.each([
    "evil.example",
    "evil.example:10000",
    "localhost.evil.example",
    "127.0.0.1.evil.example",
    "named.example.x",
  ])("may not call %s", async (host) => {
    const request = { path: "/mcp/files", host, body: PING };
    const { status, body, arrived } = await stack.call({ ...request, headers: { origin: `http://${host}` } });
    expect([status, arrived]).toEqual([403, undefined]);
    expect(body).toContain("--hostname");
    expect((await stack.call(request)).status).toBe(200);
  });

  test.each([
    "localhost:1",
    "LOCALHOST",
    "app.localhost",
    "127.0.0.9:1",
    "[::1]:1",
    "agents.example",
    "named.example:8443",
  ])("may call %s", async (host) => {
    const headers = { origin: "http://localhost:3000" };
    expect((await stack.call({ path: "/mcp/files", host, body: PING, headers })).status).toBe(200);
  });
});

test.each(["TLS/1.2", "TLS/1.2, HTTP/1.1"])("an offer to upgrade to %s is ignored", async (upgrade) => {
  const headers = { upgrade, connection: "Upgrade" };
  const { status, arrived } = await stack.call({ path: "/mcp/files", body: PING, headers });
  expect([status, arrived.headers.upgrade, arrived.headers["x-mcp-method"]]).toEqual([200, undefined, "ping"]);
});

test("HTTP/1.0 is served, and the backend is told the body's length and the public scheme", async () => {
  const socket = connect(Number(new URL(stack.envoy.url).port), "127.0.0.1");
  const logged = stack.envoy.lines.length;
  socket.write(`POST /mcp/files HTTP/1.0\r\nhost: localhost\r\ncontent-length: ${PING.length}\r\n\r\n${PING}`);
  expect(await text(socket)).toMatch(/^HTTP\/1.0 200/);
  const headers = { "content-length": String(PING.length), "x-forwarded-proto": "https", "x-mcp-method": "ping" };
  expect(stack.backend.received.at(-1).headers).toMatchObject(headers);
  await stack.envoy.wait("its log line", () => stack.envoy.lines[logged]);
});

test.each([
  ["/mcp/north", "/shelves?shelf=north&read_only=true"],
  ["/mcp/south/more?page=2", "/shelves/more?read_only=true&shelf=south&page=2"],
  ["/mcp/north?shelf=south&%53helf=south&shelf[]=south&read.only=0&a=1", "/shelves?shelf=north&read_only=true&a=1"],
  ["/mcp/north?a=1;shelf=south", "/shelves?shelf=north&read_only=true&a=1%3Bshelf=south"],
])("%s arrives as %s", async (path, inner) => {
  expect((await stack.call({ path, body: PING })).arrived.path).toBe(inner);
});

test.each([
  ["shelf:find", "shelf%3Afind"],
  ["List Shelves", "List%20Shelves"],
  ["other", "%6Fther"],
  ["shelf%3Afind", "other"],
])("the tool %s is labelled %s", async (name, label) => {
  expect((await stack.call({ path: "/mcp/odd", body: toolCall(name) })).arrived.headers["x-mcp-toolname"]).toBe(label);
});

test("a limit counts a tool with such a name", async () => {
  const call = async () => (await stack.call({ path: "/mcp/odd", body: toolCall("é%") })).status;
  expect([await call(), await call()]).toEqual([200, 429]);
});

test.each([
  ["/mcp/moved/", "http://INNER/mcp", "/mcp/moved"],
  ["/mcp/moved", "https://INNER/mcp/?a=1", "/mcp/moved/?a=1"],
  ["/mcp/moved", "/mcp/", "/mcp/moved/"],
  ["/mcp/moved", "/mcp/moved/x", "/mcp/moved/x"],
  ["/mcp/moved", "/mcpx", "/mcpx"],
  ["/mcp/keyed/", "http://INNER/keyed?key=s3cret", "/mcp/keyed"],
  ["/mcp/keyed", "/elsewhere?key=s3cret&a=1", "/elsewhere?a=1"],
  ["/mcp/moved", "https://id.example/mcp", "https://id.example/mcp"],
  ["/mcp/moved", "//id.example/mcp", "//id.example/mcp"],
  ["/mcp/", "http://INNER/mcp", "/mcp", "moved.example"],
])("a redirect from %s to %s leads to %s", async (path, inner, outer, host?) => {
  const { headers } = await stack.call({ path, host, body: PING, headers: { "x-go-to": inner } });
  expect(headers.location).toBe(outer);
});

describe("a server's own OAuth document", () => {
  test.each([
    [`${DOCUMENT}/mcp/files`, undefined],
    [`${DOCUMENT}/mcp`, "files.example"],
  ])("comes from the server at %s, which gets no credential, session or label", async (path, host) => {
    const headers = { authorization: "Bearer x", "mcp-session-id": "s", "x-mcp-method": "ping" };
    const { arrived } = await stack.call({ verb: "GET", path, host, headers });
    expect(arrived.path).toBe(path);
    expect(Object.keys(arrived.headers).filter((name) => /key|auth|mcp/.test(name))).toEqual([]);
  });

  test.each([
    { path: `${DOCUMENT}/mcp/files`, body: PING },
    { verb: "GET", path: `${DOCUMENT}/mcp/files`, body: PING },
    {
      verb: "GET",
      path: `${DOCUMENT}/mcp/files`,
      body: PING,
      headers: { "transfer-encoding": "chunked" },
      chunked: true,
    },
    { verb: "GET", path: `${DOCUMENT}/mcp/files?x` },
    { verb: "GET", path: `${DOCUMENT}/mcp/files/../../../../mcp` },
    { verb: "GET", path: `${DOCUMENT}/mcp/nope` },
  ])("is all that goes unlabelled: %j", async (request) => {
    const { status, arrived } = await stack.call(request);
    expect([status, arrived]).toEqual([404, undefined]);
  });
});

describe("with the CORS recipe", () => {
  let browser: Stack;
  beforeAll(async () => {
    browser = await startStack({
      recipes: [recipe("cors")],
      config: ({ url }) => ({
        discovery: { listen: "127.0.0.1:0", publicUrl: "https://agents.example" },
        a2a: { agents: { weather: { url: `${url}/a2a` } } },
        mcp: { servers: { files: { url: `${url}/mcp` } } },
      }),
    });
    return browser.stop;
  });

  async function preflight(path, origin, asked) {
    const headers = { origin, "access-control-request-method": "GET", "access-control-request-headers": asked };
    const reply = await browser.call({ verb: "OPTIONS", path, host: "gateway.example", headers });
    return [reply.headers["access-control-allow-origin"], reply.headers["access-control-allow-headers"]];
  }

  test("the application may send the protocols' headers", async () => {
    const asked = "authorization,mcp-param-region,x-a2a-extensions";
    expect(await preflight("/mcp/files", "https://app.example", asked)).toEqual(["https://app.example", asked]);
  });

  test("any page may ask for a card, and no other page may call", async () => {
    const card = "/a2a/weather/.well-known/agent-card.json";
    expect(await preflight(card, "https://other.example", "a2a-version")).toEqual(["*", "a2a-version"]);
    expect((await preflight("/a2a/weather", "https://other.example", "a2a-version"))[0]).toBeUndefined();
  });
});
