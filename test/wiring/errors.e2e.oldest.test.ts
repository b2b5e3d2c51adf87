// What a caller gets when Envoy or Waybill ends its call, with `errors: http` and `errors: in-band`.
import { beforeAll, describe, expect, test } from "vitest";
import { a2aClient, bearer, mcpClient, userMessage } from "../harness/clients.js";
import { startDeployServer } from "../harness/deploy-server.js";
import { type AccessStack, startAccessStack } from "../support/access-stack.js";
import { grpcFrame, rpc, toolCall } from "../support/http.js";
import { startStack } from "../support/stack.js";
import { GATEWAY } from "../support/tokens.js";

const ANN = { sub: "ann" };
const V1 = { "a2a-version": "1.0" };
const notification = (method, params?) => JSON.stringify({ jsonrpc: "2.0", method, params });
const info = (reason) => [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason, domain: "waybill" }];

let stack: AccessStack;

beforeAll(async () => {
  const [real, realSoft] = await Promise.all([startDeployServer(), startDeployServer()]);
  const server = (url) => ({ url, tools: ["get_deploy", "restart_deploy", "once"], prompts: ["diagnose"] });
  const granted = ["get_deploy", "once"];
  stack = await startAccessStack({
    config: ({ url, http2Url }) => ({
      maxBodyBytes: 4096,
      mcp: {
        servers: {
          files: server(`${url}/files`),
          soft: { ...server(`${url}/soft`), errors: "in-band" },
          open: { url: `${url}/open` },
          keyless: { ...server(`${url}/keyless`), errors: "in-band", credential: { env: "WAYBILL_TEST_NO_KEY" } },
          real: server(real.url),
          "real-soft": { ...server(realSoft.url), errors: "in-band" },
        },
      },
      a2a: {
        agents: {
          weather: { url: `${url}/weather` },
          calm: { url: `${url}/calm`, errors: "in-band" },
          ops: { url: http2Url, host: "ops.example", errors: "in-band" },
        },
      },
      access: {
        team: { who: { team: "ops" }, a2a: { calm: ["GetTask"] } },
        ann: {
          who: ANN,
          mcp: { files: granted, soft: granted, keyless: granted, real: granted, "real-soft": granted },
          a2a: { weather: ["GetTask"], calm: ["GetTask", "CancelTask"], ops: ["GetTask"] },
        },
      },
      limits: [
        { tool: "once", rate: "1/h", per: "caller" },
        { a2a: "ops", method: "GetTask", rate: "1/d" },
      ],
      gate: {},
    }),
  });
});

async function answerTo(request, claims: object | null = ANN) {
  const reply = await (claims ? stack.callAs(claims, request) : stack.call(request));
  expect([reply.arrived, reply.headers["content-type"]]).toEqual([undefined, "application/json"]);
  return { ...reply, json: JSON.parse(reply.body) };
}

describe("MCP", () => {
  test.each([
    ["files", toolCall("restart_deploy"), "the tool restart_deploy of the server files."],
    ["files", rpc("prompts/get", { name: "diagnose" }), "the prompt diagnose of the server files."],
    ["files", rpc("resources/read", { uri: "a:b" }), "the method resources/read of the server files."],
    ["open", toolCall("a/b.c-d"), "the tool a/b.c-d of the server open."],
    ["open", toolCall('x"}}%REQ(:path)%\n'), "the tool (unknown to the gateway) of the server open."],
  ])("a denial on %s of %s names the call", async (server, body, call) => {
    const { status, json } = await answerTo({ path: `/mcp/${server}`, body });
    const error = { code: -31403, message: expect.stringContaining(call), data: { reason: "access_denied" } };
    expect([status, json]).toEqual([403, { jsonrpc: "2.0", id: 1, error }]);
  });

  test.each(["12345678901234567890", "null", '""', '"1"', String.raw`"a\"}\\ %RESPONSE_CODE% \n é😀"`])(
    "the id %s comes back byte for byte",
    async (id) => {
      const body = `{"jsonrpc":"2.0","id":${id},"method":"resources/list/x"}`;
      expect((await answerTo({ path: "/mcp/files", body })).body).toContain(`{"jsonrpc":"2.0","id":${id},"error":`);
    },
  );

  test.each([
    ["2025-06-18", null],
    ["2025-11-25", undefined],
  ])("in %s the error for a request with no id has the id %s", async (version, id) => {
    const headers = { "mcp-protocol-version": version };
    const { status, json } = await answerTo({ path: "/mcp/open", verb: "GET", headers });
    expect([status, json.id, json.error.code]).toEqual([403, id, -31403]);
  });

  test("a 401 keeps its status and challenge, and says what is wrong with the token", async () => {
    const request = { path: "/mcp/soft", body: rpc("ping", {}, 7) };
    const replies = [
      await answerTo(request, null),
      await answerTo(request, { ...ANN, exp: 1 }),
      await answerTo(request, { ...ANN, aud: "elsewhere" }),
      await answerTo({ ...request, headers: { authorization: 'Bearer "a"."b".c' } }, null),
    ];
    for (const { status, json, headers } of replies) {
      expect([status, json.id, json.error.code, json.error.data.reason]).toEqual([401, 7, -31401, "unauthenticated"]);
      expect(headers["www-authenticate"]).toContain(`resource_metadata="${GATEWAY}/.well-known/`);
    }
    expect(replies.map(({ json }) => json.error.message)).toEqual(
      [/server soft \(Jwt is missing/, /is expired/, /Audiences/, /Jwt /].map((text) => expect.stringMatching(text)),
    );
  });
});

describe("A2A", () => {
  const message = expect.stringContaining("the method SendMessage of the agent weather.");
  const v03 = { code: -31403, message, data: { reason: "access_denied" } };
  const details = info("access_denied");

  test.each([
    ["JSON-RPC 1.0", "", V1, rpc("SendMessage"), { jsonrpc: "2.0", id: 1, error: { ...v03, data: details } }],
    ["JSON-RPC 0.3", "", {}, rpc("message/send"), { jsonrpc: "2.0", id: 1, error: v03 }],
    ["REST 1.0", "/message:send", V1, "{}", { error: { code: 403, status: "PERMISSION_DENIED", message, details } }],
    ["REST 0.3", "/v1/message:send", {}, "{}", v03],
  ])("a denial over %s", async (_, rest, headers, body, expected) => {
    const { status, json } = await answerTo({ path: `/a2a/weather${rest}`, headers, body });
    expect([status, json]).toEqual([403, expected]);
  });

  test("gRPC gets a status and the message, even under in-band", async () => {
    const call = async (method, claims) => {
      const request = {
        path: `/lf.a2a.v1.A2AService/${method}`,
        host: "ops.example",
        headers: { "content-type": "application/grpc" },
        body: grpcFrame(),
      };
      const { headers } = await stack.callAs({ aud: "https://ops.example", ...claims }, request, "http2");
      return `${headers["grpc-status"]} ${headers["grpc-message"]}`;
    };
    expect(await call("GetTask", { exp: 1 })).toMatch(/^16 unauthenticated: .* the agent ops /);
    expect(await call("SendMessage", ANN)).toMatch(/^7 access_denied: .* SendMessage of the agent ops\./);
    await call("GetTask", ANN);
    expect(await call("GetTask", ANN)).toMatch(/^8 rate_limited: .*\(1\/d for all callers together\)/);
  });
});

describe("errors: in-band", () => {
  const reasonOf = ({ error }) => (error.details ?? [error.data].flat())[0].reason;
  const denied = { name: "restart_deploy" };

  test.each([
    ["a denial", "/mcp/soft", { body: toolCall("restart_deploy") }, 200, "access_denied"],
    ["a refusal", "/mcp/soft", { body: rpc("tools/call") }, 200, "invalid_request"],
    ["broken JSON", "/mcp/soft", { body: "{" }, 200, "parse_error"],
    ["a missing key", "/mcp/keyless", { body: rpc("ping") }, 200, "no_credential"],
    ["an A2A denial", "/a2a/calm", { body: rpc("SendMessage"), headers: V1 }, 200, "access_denied"],
    ["an A2A batch", "/a2a/calm", { body: "[]" }, 200, "batch"],
    ["the gate's refusal", "/a2a/calm", { body: rpc("tasks/cancel", { id: "t" }) }, 200, "task_not_found"],
    ["another name's refusal", "/mcp/files", { body: "{" }, 400, "parse_error"],
    ["a notification", "/mcp/soft", { body: notification("tools/call", denied) }, 403, "access_denied"],
    ["an MCP body that is never read", "/mcp/soft", { body: rpc("x".repeat(5000)) }, 413, "too_large"],
    ["a REST denial", "/a2a/calm/message:send", { body: "{}", headers: V1 }, 403, "access_denied"],
    ["a REST refusal", "/a2a/calm/message:send", { body: "{", headers: V1 }, 400, "parse_error"],
  ])("%s at %s", async (_, path, request, status, reason) => {
    const reply = await answerTo({ path, ...request });
    expect([reply.status, reasonOf(reply.json)]).toEqual([status, reason]);
    expect(reply.log.reason ?? reply.log.response_code_details).toMatch(new RegExp(`^(${reason}|rbac_${reason})`));
  });

  test("a GET stream, a client's reply and the gate's 401 keep their statuses", async () => {
    const bob = { sub: "bob" };
    const replies = [
      await answerTo({ path: "/mcp/soft", verb: "GET" }, bob),
      await answerTo({ path: "/mcp/soft", body: '{"jsonrpc":"2.0","id":1,"result":{}}' }, bob),
      await answerTo({ path: "/a2a/calm", body: rpc("tasks/get", { id: "t" }) }, { team: "ops", sub: undefined }),
    ];
    expect(replies.map(({ status, json }) => `${status} ${reasonOf(json)}`)).toEqual([
      "403 access_denied",
      "403 access_denied",
      "401 no_caller",
    ]);
  });

  test("a missing key is logged as the script's answer", async () => {
    const { log } = await answerTo({ path: "/mcp/keyless", body: rpc("ping") });
    expect(log).toMatchObject({ response_code_details: "lua_response", reason: "no_credential" });
  });

  test("a call over a limit keeps its headers, and the log says why it ended", async () => {
    const request = { path: "/mcp/soft", body: toolCall("once") };
    expect((await stack.callAs(ANN, request)).arrived).toBeDefined();
    const { status, json, headers, log } = await answerTo(request);
    expect([status, json.error.code, headers["retry-after"]]).toEqual([200, -31429, "3600"]);
    expect(log).toMatchObject({ response_code: 200, response_code_details: "local_rate_limited" });
  });

  test("at the top it needs no auth, covers unlisted names, and one name can opt out", async () => {
    const plain = await startStack({
      config: ({ url }) => ({ errors: "in-band", mcp: { servers: { a: { url }, b: { errors: "http" } } } }),
    });
    const statuses = [];
    for (const path of ["/mcp/a", "/mcp/unlisted", "/a2a/any", "/mcp/b"]) {
      statuses.push((await plain.call({ path, body: "{" })).status);
    }
    expect(statuses).toEqual([200, 200, 200, 400]);
  });
});

test("a call that the name check stops is not told to ask for access", async () => {
  const drifted = await startStack({
    config: ({ url }) => ({ mcp: { servers: { a: { url } } }, limits: [{ rate: "9/s" }] }),
    patch: ({ routes }) =>
      routes.unshift({ ...routes.find(({ name }) => name === "mcp.a"), match: { path: "/mcp/b" } }),
  });
  const { status, body, arrived } = await drifted.call({ path: "/mcp/b", body: rpc("ping") });
  expect([status, JSON.parse(body).error.data.reason, arrived]).toEqual([403, "misrouted", undefined]);
});

describe("the official clients", () => {
  const tokenFor = (path) => stack.signer.token({ ...ANN, aud: GATEWAY + path });

  test.each([
    ["real", "auto"],
    ["real", "legacy"],
    ["real-soft", "auto"],
    ["real-soft", "legacy"],
  ] as const)("MCP's, on %s in mode %s, shows the denial and goes on", async (server, mode) => {
    const path = `/mcp/${server}`;
    const client = await mcpClient(stack.envoy.url + path, bearer(await tokenFor(path)), mode);
    const error = await client.callTool({ name: "restart_deploy", arguments: {} }).catch((thrown) => thrown);
    expect(error.message).toContain(`does not allow you to call the tool restart_deploy of the server ${server}.`);
    expect(error.code === -31403).toBe(server === "real-soft");
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("get_deploy");
    await client.close();
  });

  test.each(["weather", "calm"])("A2A's, on %s, shows the denial", async (agent) => {
    const path = `/a2a/${agent}`;
    const client = await a2aClient(stack.envoy.url + path, await tokenFor(path));
    const denied = (method) => `does not allow you to call the method ${method} of the agent ${agent}.`;
    const message = userMessage({ text: "Hi" });
    await expect(client.sendMessage(message)).rejects.toThrow(denied("SendMessage"));
    await expect(client.sendMessageStream(message).next()).rejects.toThrow(denied("SendStreamingMessage"));
  });
});
