// `auth` on a real Envoy with no gate: who needs a token, for which audience, and how a client learns where to get one.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { rpc } from "../support/http.js";
import { GATEWAY } from "../support/tokens.js";

const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const PING = rpc("ping");
const SEND = rpc("SendMessage");
let stack: AccessStack;

beforeAll(async () => {
  stack = await startAccessStack({
    config: ({ url }) => ({
      gate: false,
      mcp: {
        servers: {
          files: { url: `${url}/files` },
          "files.v2": { url: `${url}/files2` },
          default: { url: `${url}/default` },
          moved: { url: `${url}/moved/`, path: ["/tools/one", "/tools/two"] },
          hosted: { url: `${url}/hosted`, host: ["tools.example", "tools.test"] },
          watched: { url: `${url}/watched`, mode: "observe" },
        },
      },
      a2a: {
        agents: {
          weather: { url: `${url}/a2a` },
          ops: { url: `${url}/ops`, host: "ops.example", card: `${url}/card` },
        },
      },
    }),
  });
});
afterAll(() => stack.stop());

/** Each address of an MCP server, with the host and path at which Envoy gets it. */
const SERVER_ADDRESSES = ["/mcp/files", "/mcp/files.v2", "/mcp/default", "/mcp", "/tools/one", "/tools/two"]
  .map((path) => GATEWAY + path)
  .concat("https://tools.example/hosted", "https://tools.test/hosted", `${GATEWAY}/mcp/hosted`);
const at = (url: string) => ({ host: new URL(url).host, path: new URL(url).pathname });

describe.each(SERVER_ADDRESSES)("%s", (url) => {
  test("challenges a client, and the challenge leads to a document for this very address", async () => {
    const { status, headers, arrived } = await stack.call({ ...at(url), body: PING });
    const documentUrl = new URL(url).origin + WELL_KNOWN + at(url).path;
    expect([status, arrived]).toEqual([401, undefined]);
    expect(headers["www-authenticate"]).toBe(`Bearer resource_metadata="${documentUrl}"`);

    const document = await stack.call({ ...at(documentUrl), verb: "GET" });
    expect(document.headers).toMatchObject({ "content-type": "application/json", "access-control-allow-origin": "*" });
    expect(JSON.parse(document.body)).toMatchObject({ resource: url, authorization_servers: [stack.signer.url] });
  });

  test("takes a token for that address, and none for another name", async () => {
    const own = await stack.callAs({ sub: "ann", aud: url }, { ...at(url), body: PING });
    expect([own.status, own.log.user_id]).toEqual([200, "ann"]);
    const foreign = await stack.callAs({ aud: `${GATEWAY}/mcp/watched` }, { ...at(url), body: PING });
    expect([foreign.status, foreign.arrived]).toEqual([401, undefined]);
    expect(foreign.headers["www-authenticate"]).toMatch(/^Bearer resource_metadata="[^"]+", error="invalid_token"$/);
  });
});

test.each([
  [`${GATEWAY}/a2a/ops`, 200],
  ["https://ops.example", 200],
  ["https://ops.example/ops", 200],
  [`${GATEWAY}/a2a/weather`, 401],
  [GATEWAY, 401],
])("an agent on its own host answers a token for %s with %i", async (aud, status) => {
  expect((await stack.callAs({ aud }, { host: "ops.example", path: "/ops", body: SEND })).status).toBe(status);
});

test.each([
  ["has expired", { exp: 1000 }],
  ["never expires", { exp: undefined }],
  ["is from another issuer", { iss: "https://other.example" }],
  ["has no issuer", { iss: undefined }],
  ["has no audience", { aud: undefined }],
  ["is for a name that this one begins", { aud: `${GATEWAY}/mcp/files.v2` }],
])("a token that %s gets a 401", async (_, claims) => {
  const { status, arrived } = await stack.callAs(claims, { path: "/mcp/files", body: PING });
  expect([status, arrived]).toEqual([401, undefined]);
});

test("a token counts only in the Authorization header", async () => {
  const token = await stack.signer.token({ aud: `${GATEWAY}/mcp/files` });
  const statusOf = async (path, headers = {}) => (await stack.call({ path, headers, body: PING })).status;
  expect(await statusOf(`/mcp/files?access_token=${token}`)).toBe(401);
  expect(await statusOf("/mcp/files", { authorization: `bearer ${token}` })).toBe(200);
});

test("the challenge repeats nothing of the request", async () => {
  const { headers } = await stack.call({ path: '/a2a/weather?",resource_metadata="x', body: SEND });
  expect(headers["www-authenticate"]).toBe(`Bearer realm="${GATEWAY}"`);
});

describe("public calls", () => {
  test.each([
    { verb: "GET", path: "/a2a/weather/.well-known/agent-card.json" },
    { verb: "GET", path: "/a2a/weather/.well-known/agent.json/?x" },
    { verb: "GET", path: "/.well-known/agent-card.json", host: "ops.example" },
    { verb: "OPTIONS", path: "/a2a/weather/tasks" },
    { verb: "OPTIONS", path: "/mcp/files" },
    { verb: "POST", path: "/site/form", body: "{}" },
  ])("$verb $path needs no token, and a bad one does no harm", async (request) => {
    expect((await stack.call(request)).arrived).toBeDefined();
    expect((await stack.callAs({ exp: 1000 }, request)).arrived).toBeDefined();
  });

  const labels = { "x-a2a-method": "GetAgentCard", "x-mcp-method": "none" };
  test.each([
    { path: "/mcp/files", body: PING, headers: labels },
    { path: "/a2a/weather", body: SEND, headers: labels },
    { path: "/mcp/files", body: rpc("none") },
    { path: "/a2a/weather", body: rpc("GetAgentCard") },
    { path: "/a2a/weather/.well-known/agent-card.json", body: SEND },
    { verb: "GET", path: "/a2a/weather/tasks/.well-known/agent-card.json" },
    { verb: "GET", path: "/a2a/weather/extendedAgentCard" },
    { verb: "GET", path: "/mcp/files/.well-known/agent-card.json" },
    // Under `mode: observe` this is forwarded as `other`, though its headers alone were labelled as public.
    { verb: "OPTIONS", path: "/mcp/watched", body: PING },
  ])("%j cannot pass for one", async (request) => {
    const { status, arrived } = await stack.call(request);
    expect([status, arrived]).toEqual([401, undefined]);
  });
});

test("a name that is not listed is a 404 only to a caller with a token for some name of this gateway", async () => {
  const request = { path: "/mcp/nope", body: PING };
  expect((await stack.call(request)).status).toBe(401);
  expect((await stack.callAs({ aud: "https://elsewhere.example" }, request)).status).toBe(401);
  expect((await stack.callAs({ aud: `${GATEWAY}/mcp/files` }, request)).status).toBe(404);
});
