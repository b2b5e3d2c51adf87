// Requests that no SDK would send, and replies that no good agent would give.
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { gzipSync } from "node:zlib";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { grpcFrame, rpc, send, sendHttp2, toolCall } from "../support/http.js";
import { metricsOf } from "../support/stack.js";

const AGENT = "/a2a/weather";
const SSE = { "content-type": "text/event-stream" };
const puppet = await startPuppet();
let gate: Gate;

const result = (value) => JSON.stringify({ jsonrpc: "2.0", id: 1, result: value });
const task = (id, contextId = `context of ${id}`) => ({ id, contextId, status: { state: "TASK_STATE_WORKING" } });
const sendBody = (message = {}) => rpc("SendMessage", { message });
const answer = (body, headers = {}, status = 200) => {
  puppet.answer = (_, response) => response.writeHead(status, headers).end(body);
};
const mayGet = async (who, id, path = AGENT) => {
  answer("{}");
  return (await gate.as(who, { path, body: rpc("GetTask", { id }) })).log.response_code_details === "via_upstream";
};

async function start(who, id, path = AGENT) {
  answer(result({ task: task(id) }));
  await gate.as(who, { path, body: sendBody() });
  answer("{}");
}

beforeAll(async () => {
  const at = (path, more = {}) => ({ url: puppet.url + path, ...more });
  const agents = {
    weather: at("/weather"),
    strict: at("/strict", { clientContexts: false }),
    old: at("/old", { ownership: "observe" }),
    open: at("/open", { ownership: "off" }),
  };
  gate = await startGate({
    gate: { audit: true },
    a2a: { agents, methods: ["acme/Ping"] },
    mcp: { servers: { tools: at("/mcp") } },
  });
  await start("me", "mine");
  await start("me", "a/b c");
  await start("you", "yours");
});

beforeEach(() => {
  puppet.requests.length = 0;
  answer("{}");
});

describe("every place for an id is checked", () => {
  const call = (method, params) => ({
    path: AGENT,
    body: `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`,
  });
  const rest = (route, body?) => ({ verb: route.split(" ")[0], path: AGENT + route.split(" ")[1], body });
  const CONFIGS = "POST /v1/tasks/mine/pushNotificationConfigs";

  test.each([
    [call("GetTask", '{"ID":"yours"}'), "task_not_found"],
    [call("tasks/get", '{"id":"y\\u006furs"}'), "task_not_found"],
    [call("SendMessage", '{"message":{"task_id":"yours"}}'), "task_not_found"],
    [call("SendMessage", '{"MESSAGE":{"tas\u212aId":"yours"}}'), "task_not_found"],
    [call("SendMessage", '{"message":{"taskId":"mine","reference_task_ids":["mine","yours"]}}'), "task_not_found"],
    [
      call("SendMessage", '{"message":{},"configuration":{"taskPushNotificationConfig":{"taskId":"yours"}}}'),
      "task_not_found",
    ],
    [call("GetTaskPushNotificationConfig", '{"taskId":"yours","id":"mine"}'), "task_not_found"],
    [rest("POST /v1/message:send", '{"request":{"taskId":"yours"}}'), "task_not_found"],
    [rest("HEAD /tenant/tasks/y%6Furs/"), "task_not_found"],
    [rest("POST /message:send?message.task_id=yours", "{}"), "task_not_found"],
    [call("SendMessage", '{"message":{"context_id":"context of yours"}}'), "foreign_context"],
    [rest("GET /tasks?contextId=context+of+yours"), "foreign_context"],
    [call("GetTask", '{"id":"mine","id":"yours"}'), "ambiguous_body"],
    [call("GetTask", '{"id":"mine","Id":"yours"}'), "ambiguous_body"],
    [call("SendMessage", '{"message":{"taskId":"mine","task_id":"yours"}}'), "ambiguous_body"],
    [call("SendMessage", '{"message":{"taskId":"yours"},"message":{}}'), "ambiguous_body"],
    [call("tasks/pushNotificationConfig/get", '{"taskId":"mine","id":"yours"}'), "ambiguous_body"],
    [rest(CONFIGS, '{"name":"tasks/yours/pushNotificationConfigs/c"}'), "ambiguous_body"],
    [rest(CONFIGS, '{"config":{"name":"tasks/yours/pushNotificationConfigs/c"}}'), "ambiguous_body"],
    [rest("POST /tasks/mine:cancel", '{"id":"yours"}'), "ambiguous_body"],
    [rest("GET /tasks/mine?id=yours"), "ambiguous_body"],
    [rest("GET /tasks?pageToken=;;;;eW91cnM"), "ambiguous_path"],
    [rest("GET /tasks/yours;/tasks/mine"), "ambiguous_path"],
    [rest("GET /tasks/mine/pushNotificationConfigs/..%2F..%2Fyours%2FpushNotificationConfigs%2Fc"), "ambiguous_path"],
    [call("SendMessage", '{"message":{"taskId":["yours"]}}'), "invalid_request"],
    [call("SendMessage", '{"message":{"referenceTaskIds":[["yours"]]}}'), "invalid_request"],
    [call("SendMessage", '{"message":[{"taskId":"yours"}]}'), "invalid_request"],
    [call("GetTask", '["yours"]'), "invalid_request"],
    [call("GetTask", '{"id":7}'), "invalid_request"],
    [call("CancelTask", "{}"), "invalid_request"],
    [rest("GET /tasks?contextId[]=context+of+yours"), "invalid_request"],
    [rest("GET /tasks?pageToken=eW91cnM"), "invalid_request"],
    [call("SendMessage", JSON.stringify({ message: { referenceTaskIds: Array(101).fill("mine") } })), "too_large"],
    [call("tasks/send", '{"id":"mine"}'), "uncheckable"],
    [call("tasks/pushNotification/get", '{"id":"mine"}'), "uncheckable"],
    [call("acme/Ping", "{}"), "uncheckable"],
    [call("Invented", "{}"), "uncheckable"],
    [{ ...call("GetTask", '{"id":"mine"}'), path: "/a2a/invented" }, "unlisted"],
  ])("%j", async (request, reason) => {
    expect([(await gate.as("me", request)).log.reason, puppet.requests]).toEqual([reason, []]);
  });

  test.each([
    call(
      "SendMessage",
      '{"message":{"taskId":null,"contextId":"","metadata":{"taskId":"yours"}},"configuration":null}',
    ),
    call("SendMessage", '{"message":{"taskId":"mine","task_id":"mine"}}'),
    call("DeleteTaskPushNotificationConfig", '{"taskId":"mine","id":"yours"}'),
    call("GetExtendedAgentCard", "{}"),
    rest("GET /tasks/a%2Fb%20c?historyLength=1"),
  ])("%j passes", async (request) => {
    await gate.as("me", request);
    expect(puppet.requests.map(({ body }) => body)).toEqual([request.body ?? ""]);
  });

  test("gRPC is refused", async () => {
    const headers = { ...(await gate.bearer("me")), "content-type": "application/grpc" };
    const reply = await sendHttp2(gate.envoy.url, {
      path: `${AGENT}/lf.a2a.v1.A2AService/GetTask`,
      headers,
      body: grpcFrame(),
    });
    expect([reply.headers["grpc-status"], puppet.requests]).toEqual(["7", []]);
  });

  test("a foreign task and an unknown one get the same bytes", async () => {
    const get = (id) => gate.as("me", { ...rest(`GET /tasks/${id}`), headers: { "a2a-version": "1.0" } });
    const [foreign, unknown] = [await get("yours"), await get("nobodys")];
    expect([foreign.status, foreign.body]).toEqual([404, unknown.body]);
  });
});

describe("callers", () => {
  test.each([undefined, { sub: undefined }, { sub: "" }])(
    "%j is no caller, though the card and preflights pass",
    async (who) => {
      expect(await gate.as(who, { path: AGENT, body: sendBody() })).toMatchObject({
        status: 401,
        log: { reason: "no_caller" },
      });
      expect((await gate.as(who, { verb: "GET", path: `${AGENT}/.well-known/agent-card.json` })).status).toBe(200);
      expect((await gate.as(who, { verb: "OPTIONS", path: AGENT })).status).toBe(200);
    },
  );

  test("the same subject from another issuer is someone else", async () => {
    expect(await mayGet({ sub: "me", iss: "https://elsewhere.example" }, "mine")).toBe(false);
  });

  test("an unused context becomes the sender's, unless the agent forbids that", async () => {
    const reasonOf = async (who, path) =>
      (await gate.as(who, { path, body: sendBody({ contextId: "chosen" }) })).log.reason ?? "passed";
    const reasons = [await reasonOf("me", AGENT), await reasonOf("you", AGENT), await reasonOf("me", "/a2a/strict")];
    expect(reasons).toEqual(["passed", "foreign_context", "foreign_context"]);
  });

  test("with tenantClaim, a tenant's callers share their tasks", async () => {
    const outer = gate;
    gate = await startGate({ gate: { tenantClaim: "org" }, a2a: { agents: { weather: { url: puppet.url } } } });
    await start({ sub: "a", org: "acme" }, "t");
    const may = [{ sub: "b", org: "acme" }, { sub: "a", org: "other" }, { sub: "a" }, { sub: "a", org: ["acme"] }];
    expect(await Promise.all(may.map((who) => mayGet(who, "t")))).toEqual([true, false, false, false]);
    await gate.stop();
    gate = outer;
  });
});

describe("replies", () => {
  test("only the reply to a send creates ownership", async () => {
    answer(result(task("seen")));
    await gate.as("me", { path: AGENT, body: rpc("GetTask", { id: "mine" }) });
    expect(await mayGet("me", "seen")).toBe(false);
  });

  test("an event that names another's task becomes an error event", async () => {
    answer(
      `: hello\n\ndata: ${result({ task: task("yours") })}\n\ndata: ${result({ statusUpdate: { taskId: "yours" } })}\n\n`,
      SSE,
    );
    const { body, log } = await gate.as("me", { path: AGENT, body: rpc("SendStreamingMessage", { message: {} }) });
    expect(body).toMatch(/^: hello\n\nevent: error\ndata: \{"jsonrpc":"2.0","id":1,"error":.*reply_withheld.*\n\n$/);
    expect([log.reason, await mayGet("me", "yours"), await mayGet("you", "yours")]).toEqual([
      "reply_withheld",
      false,
      true,
    ]);
  });

  /** A refusal, or an abort if the headers had left. */
  const withheld = async (request) => {
    const reply = await send(gate.envoy.url, { ...request, headers: await gate.bearer("me") }).catch(() => ({
      status: 502,
      body: "",
    }));
    expect([reply.status, reply.body.includes('yours"')]).toEqual([502, false]);
  };

  test("a JSON reply that names another's task is withheld", async () => {
    answer(result({ task: task("yours") }));
    await withheld({ path: AGENT, body: sendBody() });
  });

  test.each([
    ["not JSON", '{"tasks":[{"id":"yours"}', {}],
    ["compressed", gzipSync('{"tasks":[{"id":"yours"}]}'), { "content-encoding": "gzip" }],
    ["too large", JSON.stringify({ tasks: [{ id: "yours", data: "x".repeat(17_000_000) }] }), {}],
  ])("a list that is %s is never forwarded", async (_, body, headers) => {
    answer(body, headers);
    await withheld({ verb: "GET", path: `${AGENT}/tasks` });
    expect(puppet.requests[0].headers["accept-encoding"]).toBe("identity");
  });

  test("a large reply is judged before its start passes", async () => {
    const big = (id) => `data: ${result({ task: { ...task(id), artifacts: ["x".repeat(200_000)] } })}\n\n`;
    const begin = async (id) => {
      puppet.answer = (_, response) => response.writeHead(200, SSE).write(big(id).slice(0, -10));
      const outgoing = httpRequest(gate.envoy.url + AGENT, { method: "POST", headers: await gate.bearer("me") });
      const [incoming] = await once(outgoing.end(rpc("SendStreamingMessage", { message: {} })), "response");
      const [first] = await once(
        incoming.on("error", () => {}),
        "data",
      );
      outgoing.destroy();
      return String(first).slice(0, 200);
    };
    expect(await begin("yours")).toMatch(/^event: error/);
    expect([await begin("unfinished"), await mayGet("me", "unfinished")]).toEqual([
      big("unfinished").slice(0, 200),
      true,
    ]);
  });

  test("a context that only a later event names is recorded too", async () => {
    const events = [{ task: { id: "late" } }, { statusUpdate: { taskId: "late", contextId: "late" } }];
    answer(events.map((event) => `data: ${result(event)}\n\n`).join(""), SSE);
    await gate.as("me", { path: AGENT, body: sendBody() });
    expect((await gate.as("you", { path: AGENT, body: sendBody({ contextId: "late" }) })).log.reason).toBe(
      "foreign_context",
    );
  });

  test("an error does not give the agent's page token away", async () => {
    const list = (pageToken) => gate.as("me", { path: AGENT, body: rpc("ListTasks", { pageToken }) });
    answer(result({ tasks: [], nextPageToken: "yours" }));
    const { nextPageToken } = (await list()).json.result;
    answer('{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Invalid page token: yours"}}');
    expect((await list(nextPageToken)).body).toMatch(/^(?!.*yours).*Start again/);
    expect(puppet.requests[1].body).toBe(rpc("ListTasks", { pageToken: "yours" }));
  });

  test("a list loses what could give a task away, and an error stays an error", async () => {
    const list = () => gate.as("me", { verb: "GET", path: `${AGENT}/v1/tasks` });
    answer(JSON.stringify({ tasks: [task("yours"), task("mine")], total_size: 2, cursor: "yours" }), { etag: '"2"' });
    const { json, headers } = await list();
    expect([json, headers.etag]).toEqual([
      { tasks: [task("mine")], nextPageToken: "", pageSize: 1, totalSize: 1 },
      undefined,
    ]);
    answer(JSON.stringify([task("yours"), task("mine")]));
    expect((await list()).json).toEqual([task("mine")]);
    answer('{"code":-32602,"message":"bad"}', {}, 400);
    expect(await list()).toMatchObject({ status: 400, json: { message: "bad" } });
  });

  test("a send's reply that cannot be read passes, records nothing, and is counted", async () => {
    const series = 'waybill_gate_unreadable_replies_total{name="strict"}';
    answer('{"result":{"task":{"id":"broken"}');
    expect((await gate.as("me", { path: "/a2a/strict", body: sendBody() })).body).toContain("broken");
    expect([await mayGet("me", "broken", "/a2a/strict"), (await metricsOf(gate.waybill))[series]]).toEqual([false, 1]);
  });

  test("a 50 MB event gets through, and the id after it is recorded", async () => {
    const stream = `data:${result({ artifacts: [{ text: "x".repeat(50_000_000) }], kind: "task", id: "large", status: { state: "input-required" } })}\r\n\r\n`;
    answer(stream, SSE);
    const { body, log } = await gate.as("me", { path: AGENT, body: rpc("message/stream", { message: {} }) });
    expect([body === stream, log.a2a_task_state, await mayGet("me", "large")]).toEqual([
      true,
      "TASK_STATE_INPUT_REQUIRED",
      true,
    ]);
  });

  test("a task can be used as soon as its first event arrives, and the log knows it if the client leaves", async () => {
    puppet.answer = (_, response) => response.writeHead(200, SSE).write(`data: ${result({ task: task("fresh") })}\n\n`);
    const outgoing = httpRequest(gate.envoy.url + AGENT, { method: "POST", headers: await gate.bearer("me") });
    const [incoming] = await once(outgoing.end(rpc("SendStreamingMessage", { message: {} })), "response");
    await once(incoming, "data");
    expect(await mayGet("me", "fresh")).toBe(true);
    outgoing.destroy();
    expect(await gate.envoy.line({ a2a_method: "SendStreamingMessage", a2a_task_id: "fresh" })).toMatchObject({
      a2a_events: 1,
    });
    const story = async () => (await gate.audit("--task", "fresh")).map(({ event, outcome }) => `${event} ${outcome}`);
    await expect
      .poll(story, { timeout: 20_000 })
      .toEqual(["task_state TASK_STATE_WORKING", "outcome TASK_STATE_WORKING"]);
  });

  test.each([
    [result({ content: [] }), { mcp_outcome: "ok" }],
    [result({ content: [{ isError: false }], isError: true }), { mcp_outcome: "tool_error" }],
    [result({ resultType: "input_required" }), { mcp_outcome: "input_required" }],
    ['{"jsonrpc":"2.0","id":1,"error":{"code":-32602}}', { mcp_outcome: "rpc_error", rpc_error_code: -32602 }],
  ])("MCP's %s is logged, from JSON and from a stream", async (reply, fields) => {
    for (const [body, headers] of [
      [reply, {}],
      [`event: message\ndata: ${rpc("ping")}\n\ndata: ${reply}\n\n`, SSE],
    ]) {
      answer(body, headers);
      expect(await gate.as(undefined, { path: "/mcp/tools", body: toolCall("t") })).toMatchObject({
        body,
        log: fields,
      });
    }
    const series = `waybill_gate_outcomes_total{protocol="mcp",name="tools",method="tools/call",outcome="${fields.mcp_outcome}"}`;
    expect((await metricsOf(gate.waybill))[series]).toBe(2);
  });
});

describe("the other modes", () => {
  test("observe records and logs, and refuses nothing", async () => {
    const wouldRefuse = async (who, body) =>
      (await gate.as(who, { path: "/a2a/old", body })).log.would_refuse ?? "nothing";
    await start("me", "new", "/a2a/old");
    answer(result({ task: task("legacy") }));
    const named = sendBody({ taskId: "legacy" });
    expect(await wouldRefuse("you", named)).toBe("task_not_found");
    // Naming it did not make it theirs.
    expect(await wouldRefuse("you", named)).toBe("task_not_found");
    expect(await wouldRefuse("me", rpc("GetTask", { id: "new" }))).toBe("nothing");
    expect(await wouldRefuse("you", rpc("GetTask", { id: "new" }))).toBe("task_not_found");
    expect(await wouldRefuse(undefined, rpc("Invented"))).toBe("uncheckable");
    expect(puppet.requests).toHaveLength(6);
  });

  test("off, and a gate with no store, give outcomes alone", async () => {
    const storeless = await startGate({ store: "none", a2a: { agents: { open: { url: puppet.url } } } });
    answer(result(task("any")));
    for (const each of [gate, storeless]) {
      const { log } = await each.as(undefined, { path: "/a2a/open", body: rpc("GetTask", { id: "any" }) });
      expect(log).toMatchObject({
        response_code_details: "via_upstream",
        a2a_task_id: "any",
        a2a_task_state: "TASK_STATE_WORKING",
      });
    }
    await storeless.stop();
  });
});
