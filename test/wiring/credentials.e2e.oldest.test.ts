// What a backend gets of the caller's token, and of a fixed key.
import { writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { scratchFile, scratchPath, until } from "../harness/processes.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { replaceFile } from "../support/files.js";
import { grpcFrame, rpc } from "../support/http.js";
import { endpointsAt, startBackend, startStack } from "../support/stack.js";
import { GATEWAY } from "../support/tokens.js";

const ALICE = { sub: "alice" };
const CARD = "/.well-known/agent-card.json";
const ping = (name, headers = {}) => ({ path: `/mcp/${name}`, body: rpc("ping"), headers });
const LUA = "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua";

const SAVED_AS = {
  bare: "KEY-1",
  newline: "KEY-1\n",
  crlf: "KEY-1\r\n",
  marked: "\ufeff KEY-1 \r\n\r\n",
};
const UNUSABLE = {
  empty: ["", "is empty"],
  blank: [" \r\n", "is empty"],
  lines: ["KEY-1\r\nx-admin: yes", "is not one line of ASCII"],
  utf16: [Buffer.from("\ufeffKEY-1", "utf16le"), "is not one line of ASCII"],
  huge: [`KEY-${"1".repeat(20_000)}`, "is over 16384 bytes"],
};
const PREFIXES = ["100%% %REQ(:path)% ", "]]\"' .. x\\", "0x10", "on", "~", "a? {b}: #"];

const rotated = scratchFile("rotated", "KEY-old\n");
const late = scratchPath("late");
vi.stubEnv("TEST_KEY", "KEY-env\n");
vi.stubEnv("TEST_EMPTY_KEY", "");

function settings({ url, http2Url }, elsewhere) {
  const keyed = (credential, more = {}) => ({ url: `${url}/mcp`, credential, ...more });
  const inFile = (name, content) => [name, keyed({ file: scratchFile(name, content) })];
  const servers = {
    plain: { url: `${url}/mcp` },
    trusted: { url: `${url}/mcp`, forwardToken: true },
    env: keyed({ env: "TEST_KEY" }),
    named: keyed({ header: "X-Api-Key", env: "TEST_KEY" }),
    both: keyed({ header: "x-api-key", env: "TEST_KEY" }, { forwardToken: true }),
    observed: keyed({ env: "TEST_KEY" }, { mode: "observe" }),
    unset: keyed({ env: "TEST_UNSET_KEY" }),
    void: keyed({ env: "TEST_EMPTY_KEY" }),
    rotated: keyed({ file: rotated }),
    late: keyed({ file: late }),
    ...Object.fromEntries([
      ...Object.entries(SAVED_AS).map(([name, content]) => inFile(name, content)),
      ...Object.entries(UNUSABLE).map(([name, [content]]) => inFile(name, content)),
      ...PREFIXES.map((prefix, index) => [`prefix${index}`, keyed({ prefix, env: "TEST_KEY" })]),
    ]),
  };
  // Names that share a backend have paths of their own there.
  for (const [name, server] of Object.entries(servers)) server.url += `/${name}`;
  const agent = (name, more) => ({ url: `${url}/${name}`, host: `${name}.example`, ownership: "off", ...more });
  const card = `${elsewhere.url}/card.json`;
  const agents = {
    plain: agent("plain", { grpcUrl: http2Url }),
    trusted: agent("trusted", { forwardToken: true, card }),
    keyed: agent("keyed", { credential: { env: "TEST_KEY" }, grpcUrl: http2Url.replace("127.0.0.1", "localhost") }),
    carded: agent("carded", { credential: { env: "TEST_KEY" }, card }),
  };
  return { mcp: { servers }, a2a: { agents } };
}

describe("with auth", () => {
  let stack: AccessStack;
  let elsewhere;

  beforeAll(async () => {
    elsewhere = await startBackend();
    stack = await startAccessStack({ config: (backend) => settings(backend, elsewhere) });
    return () => stack.stop();
  });

  const headersAt = async (request) => (await stack.callAs(ALICE, request)).arrived.headers;

  test("the caller's token reaches only a name with forwardToken", async () => {
    expect(await headersAt(ping("plain"))).not.toHaveProperty("authorization");
    const bearer = await stack.signer.bearer("/mcp/trusted", ALICE);
    expect(await headersAt(ping("trusted", bearer))).toMatchObject(bearer);
  });

  test.each([
    ["plain", undefined],
    ["keyed", "Bearer KEY-env"],
  ])("the agent %s gets the same over gRPC as over JSON-RPC", async (name, expected) => {
    const grpc = {
      host: `${name}.example`,
      path: "/lf.a2a.v1.A2AService/GetTask",
      headers: { "content-type": "application/grpc" },
      body: grpcFrame(),
    };
    const { arrived } = await stack.callAs({ ...ALICE, aud: `${GATEWAY}/a2a/${name}` }, grpc, "http2");
    const viaJson = await headersAt({ path: `/a2a/${name}`, body: rpc("GetTask", { id: "1" }) });
    expect([arrived.headers.authorization, viaJson.authorization]).toEqual([expected, expected]);
  });

  test.each([
    ["GET", `/a2a/plain${CARD}`],
    ["GET", `/a2a/keyed${CARD}`],
    ["OPTIONS", "/a2a/keyed"],
    ["OPTIONS", "/mcp/plain"],
    ["OPTIONS", "/mcp/env"],
    ["TRACE", "/mcp/observed"],
  ])("%s %s carries neither the token nor a key", async (verb, path) => {
    expect(await headersAt({ verb, path })).not.toHaveProperty("authorization");
  });

  test.each(["trusted", "carded"])("the card of %s, on another origin, gets neither", async (name) => {
    elsewhere.received.length = 0;
    await stack.callAs(ALICE, { verb: "GET", path: `/a2a/${name}${CARD}` });
    expect(elsewhere.received.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("a key replaces every value and spelling of its header", async () => {
    const forged = { "x-api-key": ["mine", "too"], x_api_key: "mine", "x-api_key": "mine" };
    const headers = await headersAt(ping("named", forged));
    expect(Object.entries(headers).filter(([name]) => /api.key|authorization/.test(name))).toEqual([
      ["x-api-key", "KEY-env"],
    ]);
    expect(await headersAt(ping("both"))).toMatchObject({
      "x-api-key": "KEY-env",
      authorization: expect.stringMatching(/^Bearer ey/),
    });
  });

  test.each(Object.keys(SAVED_AS))("a key file that is saved as %s works", async (name) => {
    expect((await headersAt(ping(name))).authorization).toBe("Bearer KEY-1");
  });

  test.each([...PREFIXES.entries()])("prefix %i stays text", async (index, prefix) => {
    expect((await headersAt(ping(`prefix${index}`))).authorization).toBe(`${prefix}KEY-env`);
  });

  test.each([
    ...Object.entries(UNUSABLE).map(([name, [, problem]]) => [name, problem]),
    ["unset", "is missing"],
    ["void", "is empty"],
    ["late", "is missing"],
  ])("the key of %s %s, so the call goes nowhere", async (name, problem) => {
    const { status, body, arrived, log } = await stack.callAs(ALICE, ping(name));
    expect([status, arrived, log.reason]).toEqual([503, undefined, "no_credential"]);
    expect(body).toContain("has no credential");
    const line = new RegExp(`mcp.${name} has no key: the (file|variable) \\S+ ${problem}`);
    await stack.envoy.wait("the cause", () => line.test(stack.envoy.text));
  });

  test("a file that is replaced, rewritten or created is followed", async () => {
    const gets = (name, key) =>
      until(key, async () => (await stack.callAs(ALICE, ping(name))).arrived?.headers.authorization === key, 3000);
    await gets("rotated", "Bearer KEY-old");
    replaceFile(rotated, "KEY-renamed\n");
    writeFileSync(late, "KEY-late");
    await gets("rotated", "Bearer KEY-renamed");
    await gets("late", "Bearer KEY-late");
    writeFileSync(rotated, "KEY-rewritten\n");
    await gets("rotated", "Bearer KEY-rewritten");
  });

  test("no key is in the printed config, Envoy's config dump or any log", async () => {
    const dump = await (await fetch(`${stack.envoy.admin}/config_dump`)).text();
    const logs = [stack.envoy, stack.waybill].map(({ lines, text }) => JSON.stringify(lines) + text);
    expect(dump).toContain("TEST_KEY");
    expect([stack.bootstrap, dump, ...logs].join().match(/KEY-\w+/g)).toBeNull();
  });
});

test("with no auth, a key follows the last route picked, and no other filter sees it", async () => {
  const elsewhere = await startBackend();
  // Stands where a recipe's filter would. It makes Envoy pick a route again, and reports what it saw.
  const script = `function envoy_on_request(handle)
    local headers = handle:headers()
    headers:replace("x-seen", headers:get("x-api-key") or "nothing")
    headers:replace("x-way", headers:get("x-next") or "")
  end`;
  const filter = { name: "mover", typed_config: { "@type": LUA, default_source_code: { inline_string: script } } };
  const stack = await startStack({
    config: ({ url }) => ({
      mcp: { servers: { named: { url: `${url}/mcp`, credential: { header: "x-api-key", env: "TEST_KEY" } } } },
    }),
    recipes: [scratchFile("mover.yaml", JSON.stringify({ http_filters: [filter] }))],
    patch({ routes, clusters }) {
      const match = { prefix: "/", headers: [{ name: "x-way", string_match: { exact: "away" } }] };
      routes.unshift({ name: "away", match, route: { cluster: "away" } });
      clusters.push({ name: "away", load_assignment: { cluster_name: "away", endpoints: endpointsAt(elsewhere.url) } });
    },
  });
  const keyed = { "x-api-key": "KEY-env", "x-seen": "nothing", authorization: "Basic mine" };
  for (const first of ["home", "away"]) {
    const { arrived } = await stack.call(ping("named", { "x-way": first, authorization: "Basic mine" }));
    expect(arrived.headers).toMatchObject(keyed);
  }
  await stack.call(ping("named", { "x-next": "away" }));
  expect(elsewhere.received.map(({ headers }) => JSON.stringify(headers).includes("KEY"))).toEqual([false]);
  await stack.stop();
});
