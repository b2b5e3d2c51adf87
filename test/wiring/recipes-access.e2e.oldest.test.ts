// The recipes that decide who may call what, and how a denial reads.
import { createServer } from "node:http";
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { beforeAll, describe, expect, test } from "vitest";
import { startDeployServer } from "../harness/deploy-server.js";
import { startIssuer } from "../harness/issuer.js";
import { freeAddress, serve } from "../harness/processes.js";
import { jwtRecipe, pointedAt, recipe } from "../harness/recipes.js";
import { grpcFrame, rpc, toolCall } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

const WEATHER = "/a2a/weather";
const TOOLS = "/mcp/control-plane";
const USER = { sub: "planner-agent@acme.example", roles: ["user"] };
const OPERATOR = { sub: "ops-agent@acme.example", roles: ["user", "operator"] };

const config = ({ url, http2Url }) => ({
  a2a: { agents: { weather: { url: `${url}/a2a`, host: "weather.example", grpcUrl: http2Url }, news: { url } } },
  mcp: {
    servers: {
      "control-plane": {
        url: `${url}/mcp`,
        tools: { get_deploy: "read", restart_deploy: "write", scale: "write" },
        prompts: [],
      },
      strict: { url: `${url}/strict`, tools: [], unlisted: "refuse" },
    },
  },
});

const signer = await startSigner();
let stack: Stack;

async function as(claims, request, audience = request.path.startsWith("/mcp") ? TOOLS : WEATHER) {
  const headers = { ...request.headers, ...(await signer.bearer(audience, claims)) };
  return stack.call({ ...request, headers }, request.host ? "http2" : "http1");
}

describe("cors, jwt, rbac and denials", () => {
  beforeAll(async () => {
    // In any order: each filter finds its place.
    stack = await startStack({ config, recipes: [recipe("denials"), recipe("rbac"), signer.recipe(), recipe("cors")] });
  });

  test("an allowed call is logged with its labels and caller", async () => {
    expect((await as(USER, { path: WEATHER, body: rpc("message/send") })).log).toMatchObject({
      method: "POST",
      path: WEATHER,
      a2a_agent: "weather",
      a2a_method: "SendMessage",
      user_id: USER.sub,
      response_code: 200,
      duration_ms: expect.any(Number),
    });
  });

  test("no token is a 401, logged with its labels", async () => {
    const { log, arrived } = await stack.call({ path: TOOLS, body: toolCall("get_deploy") });
    expect(log).toMatchObject({
      response_code: 401,
      mcp_toolname: "get_deploy",
      response_code_details: expect.stringContaining("Jwt_is_missing"),
    });
    expect(arrived).toBeUndefined();
  });

  test.each([
    ["for another audience", OPERATOR, WEATHER, TOOLS, 403],
    ["for a name with no rule", OPERATOR, "/a2a/news", "/a2a/news", 403],
    ["that has expired", { ...OPERATOR, exp: 1 }, WEATHER, WEATHER, 401],
    ["that never expires", { ...OPERATOR, exp: undefined }, WEATHER, WEATHER, 401],
  ])("a token %s is refused", async (_, claims, path, audience, status) => {
    const log = { response_code_details: expect.stringContaining("jwt_authn") };
    expect(await as(claims, { path, body: rpc("GetTask") }, audience)).toMatchObject({
      status,
      log,
      arrived: undefined,
    });
  });

  test("cards, preflights and other routes need no token", async () => {
    const preflight = { origin: "https://app.example", "access-control-request-method": "POST" };
    expect((await stack.call({ path: `${WEATHER}/.well-known/agent-card.json`, verb: "GET" })).status).toBe(200);
    expect((await stack.call({ path: TOOLS, verb: "OPTIONS" })).status).toBe(200);
    expect((await stack.call({ path: "/site", verb: "GET" })).status).toBe(200);
    expect((await stack.call({ path: TOOLS, verb: "OPTIONS", headers: preflight })).headers).toMatchObject({
      "access-control-allow-origin": "https://app.example",
    });
    const forged = { path: WEATHER, body: rpc("GetAgentCard"), headers: { "x-a2a-method": "GetAgentCard" } };
    expect((await stack.call(forged)).status).toBe(401);
  });

  const grpc = (path) => ({
    host: "weather.example",
    path,
    body: grpcFrame(),
    headers: { "content-type": "application/grpc" },
  });

  test.each([
    { path: WEATHER, body: rpc("CancelTask") },
    { path: WEATHER, body: rpc("tasks/cancel") },
    { path: `${WEATHER}/rest/tasks/t:cancel` },
    { path: `${WEATHER}/v1/tasks/t:cancel/` },
    grpc("/lf.a2a.v1.A2AService/CancelTask"),
    grpc("/a2a.v1.A2AService/CancelTask"),
    { path: TOOLS, body: toolCall("restart_deploy") },
  ])("only an operator may $path $body", async (request) => {
    const log = { user_id: USER.sub, response_code_details: expect.stringContaining("rbac_access_denied") };
    expect(await as(USER, request)).toMatchObject({ log, arrived: undefined });
    expect((await as(OPERATOR, request)).arrived).toBeDefined();
  });

  test.each([
    [USER, rpc("initialize"), 200],
    [USER, toolCall("get_deploy"), 200],
    [{ sub: "s" }, toolCall("get_deploy"), 403],
    [OPERATOR, toolCall("unlisted"), 403],
    [OPERATOR, rpc("invented"), 403],
    [OPERATOR, rpc("prompts/get", { name: "unlisted" }), 403],
    [{ tools: ["scale"] }, toolCall("scale"), 200],
    [{ tools: ["scale"] }, toolCall("restart_deploy"), 403],
    [{ tools: ["other"] }, toolCall("unlisted"), 403],
  ])("%j sending %s gets %i", async (claims, body, status) => {
    expect((await as(claims, { path: TOOLS, body })).status).toBe(status);
  });

  const v1 = { "a2a-version": "1.0" };
  const message = expect.stringContaining("403");
  const data = (requestId) => ({ reason: "denied", requestId });
  const details = (requestId) => [expect.objectContaining({ reason: "denied", metadata: { requestId } })];
  const rpcError = (id, inner) => (requestId) => ({
    jsonrpc: "2.0",
    id,
    error: { code: -31403, message, data: inner(requestId) },
  });

  test.each([
    [{ path: TOOLS, body: rpc("invented", {}, 'a"%b') }, rpcError('a"%b', data)],
    [{ path: TOOLS, body: '{"jsonrpc":"2.0","method":"invented"}' }, rpcError(null, data)],
    [{ path: WEATHER, headers: v1, body: rpc("CancelTask", {}, 7) }, rpcError(7, details)],
    [{ path: `${WEATHER}/v1/tasks/t:cancel` }, (id) => ({ code: -31403, message, data: data(id) })],
    [
      { path: `${WEATHER}/tasks/t:cancel`, headers: v1 },
      (id) => ({ error: { code: 403, status: "PERMISSION_DENIED", message, details: details(id) } }),
    ],
  ])("a denial of %j is the protocol's own error", async (request, shape) => {
    const { status, headers, body, log } = await as(USER, request);
    expect([status, headers["content-type"], headers["x-request-id"]]).toEqual([
      403,
      "application/json",
      log.request_id,
    ]);
    expect(JSON.parse(body)).toEqual(shape(log.request_id));
  });

  test("Waybill's own 403 keeps its reason", async () => {
    expect(JSON.parse((await stack.call({ path: "/mcp/strict", body: toolCall("x") })).body).error.data).toEqual({
      reason: "unlisted",
    });
  });
});

test("denials-200 answers one server's denials and refusals with 200, and they are logged as such", async () => {
  const recipes = [
    signer.recipe(),
    ...["rbac", "local-rate-limit", "denials-200", "denials"].map((name) => recipe(name)),
  ];
  stack = await startStack({ config, recipes });
  const restart = { path: TOOLS, body: toolCall("restart_deploy") };
  const outcome = ({ status, headers, body, log }) => [
    status,
    headers["content-type"],
    JSON.parse(body).error.code,
    log.response_code_details,
  ];
  const json = [200, "application/json"];

  expect(outcome(await as(USER, restart))).toEqual([...json, -31403, expect.stringContaining("rbac_access_denied")]);
  expect(outcome(await as(USER, { ...restart, headers: { "mcp-name": "x" } }))).toEqual([
    400,
    "application/json",
    -32020,
    "header_mismatch",
  ]);
  await as(OPERATOR, restart);
  await as(OPERATOR, restart);
  expect(outcome(await as(OPERATOR, restart))).toEqual([...json, -31429, "local_rate_limited"]);
  expect((await stack.call(restart)).status).toBe(401);
  expect((await as(USER, { path: WEATHER, body: rpc("CancelTask") })).status).toBe(403);
});

test("mcp-oauth leads the official MCP client from a 401 to a token", async () => {
  const [issuer, server, listener] = await Promise.all([
    startIssuer({ [USER.sub]: USER }),
    startDeployServer(),
    freeAddress(),
  ]);
  const gateway = `http://${listener}`;
  stack = await startStack({
    config: () => ({ mcp: { servers: { "control-plane": { url: server.url, tools: { get_deploy: "read" } } } } }),
    listener,
    recipes: [
      jwtRecipe(issuer.url, gateway),
      recipe("rbac"),
      recipe("mcp-oauth", { "https://id.example": issuer.url, "https://agents.example": gateway }),
    ],
  });
  expect((await stack.call({ path: TOOLS, body: rpc("ping") })).headers["www-authenticate"]).toBe(
    `Bearer resource_metadata="${gateway}/.well-known/oauth-protected-resource${TOOLS}"`,
  );

  const authorization = `Bearer ${await issuer.token(USER.sub, gateway + WEATHER)}`;
  expect((await stack.call({ path: TOOLS, body: rpc("ping"), headers: { authorization } })).status).toBe(401);

  const client = new Client({ name: "test", version: "1" });
  const authProvider = new ClientCredentialsProvider({
    clientId: USER.sub,
    clientSecret: issuer.secret,
    expectedIssuer: issuer.url,
  });
  await client.connect(new StreamableHTTPClientTransport(new URL(gateway + TOOLS), { authProvider }));
  const { content } = await client.callTool({ name: "get_deploy", arguments: { deployId: "dep_1" } });
  expect(content[0].text).toContain("dep_1 is running");
  expect(await stack.envoy.line({ mcp_toolname: "get_deploy" })).toMatchObject({
    user_id: USER.sub,
    response_code: 200,
  });
  await client.close();
});

test("ext-authz is asked with the true labels", async () => {
  const authz = createServer((request, response) =>
    response.writeHead(request.headers["x-a2a-access"] === "read" ? 200 : 403).end(),
  );
  stack = await startStack({
    config,
    recipes: [recipe("ext-authz", pointedAt("authz", 8080, await serve(authz))), recipe("denials")],
  });
  const headers = { "x-a2a-access": "read" };
  expect((await stack.call({ path: WEATHER, body: rpc("GetTask") })).status).toBe(200);
  const denied = await stack.call({ path: WEATHER, body: rpc("CancelTask"), headers });
  expect([JSON.parse(denied.body).error.code, denied.log.response_code_details]).toEqual([-31403, "ext_authz_denied"]);
});
