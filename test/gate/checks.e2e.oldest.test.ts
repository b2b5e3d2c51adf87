// Requests that no SDK would send, and replies that no good agent would give.
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { until } from "../harness/processes.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { receive, rpc, toolCall } from "../support/http.js";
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

  /** A 502, or an abort if the headers had left. Whichever it is, not one byte of the agent's reply arrives. */
  const withheld = async (request) => {
    const { status, body, isCut } = await receive(gate.envoy.url, { ...request, headers: await gate.bearer("me") });
    if (isCut) expect(body).toBe("");
    else expect([status, body]).toEqual([502, expect.stringMatching(/^\{(?!.*yours").*reply_withheld/)]);
    expect(await gate.envoy.line({ request_id: puppet.requests.at(-1).headers["x-request-id"] })).toMatchObject({
      reason: "reply_withheld",
    });
  };
  const LONG = "x".repeat(300_000);
  const lateTask = (id, contextId) => ({ artifacts: [{ text: LONG }], status: { state: 2 }, contextId, id });
  const yours = result({ task: task("yours") });

  test.each([
    ["another's task", yours, {}],
    ["another's task, typed as a stream", yours, SSE],
    ["another's task of 300 KB, with its id last", result({ task: lateTask("yours") }), {}],
    [
      "another's task of 300 KB, in the caller's context",
      result({ task: { contextId: "context of mine", text: LONG, id: "yours" } }),
      {},
    ],
    ["a new task in another's context", result({ task: task("new", "context of yours") }), {}],
    ["the same, with its context last", result({ task: { id: "new", text: LONG, contextId: "context of yours" } }), {}],
    ["a message in another's context", result({ message: { contextId: "context of yours" } }), {}],
    ["another's task under an escaped key", yours.replace('"task"', '"t\\u0061sk"'), {}],
    ["another's task in a batch", `[${yours}]`, {}],
    ["another's task beside an error", yours.replace('"result"', '"error":{"code":1},"result"'), {}],
    ["another's task beside the caller's", result({ task: task("mine"), message: { taskId: "yours" } }), {}],
    ["a task with two ids", yours.replace('"id":"yours"', '"id":"yours","id":"mine"'), {}],
    ["a task with an id too long to check", result({ task: task(LONG) }), {}],
    ["another's task, compressed", gzipSync(yours), { "content-encoding": "gzip" }],
    ["an encoding that is not known", yours, { "content-encoding": "compress" }],
    ["compressed, without saying so", gzipSync(yours), {}],
    ["UTF-16", Buffer.from(yours, "utf16le"), {}],
    ["XML", "<task><id>yours</id></task>", {}],
    ["JSON that is cut short", yours.slice(0, -1), {}],
  ])("a reply is withheld if it is %s", async (_, body, headers) => {
    answer(body, headers);
    await withheld({ path: AGENT, body: sendBody() });
    expect([await mayGet("me", "new"), await mayGet("me", "yours")]).toEqual([false, false]);
  });

  test("a new task whose context comes after a pause is neither begun nor recorded", async () => {
    const body = result({ task: { id: "new", text: LONG, contextId: "context of yours" } });
    puppet.answer = (_, response) => {
      response.write(body.slice(0, 200_000));
      setTimeout(() => response.end(body.slice(200_000)), 300);
    };
    await withheld({ path: AGENT, body: sendBody() });
    expect(await mayGet("me", "new")).toBe(false);
  });

  test("another's task that nests deeper than a request may does not break the caller's list", async () => {
    answer(`{"tasks":[{"id":"yours","metadata":${"[".repeat(600)}${"]".repeat(600)}},{"id":"mine"}]}`);
    expect((await gate.as("me", { verb: "GET", path: `${AGENT}/tasks` })).json.tasks).toEqual([{ id: "mine" }]);
  });

  test.each([
    ["GetTask", yours, 200],
    ["CancelTask", yours, 500],
    ["ListTaskPushNotificationConfigs", result({ configs: [{ taskId: "mine" }, { taskId: "yours" }] }), 200],
    ["GetTask", result(task("mine")), 206],
  ])("so is the reply to %s: %s, with status %d", async (method, body, status) => {
    answer(body, {}, status);
    await withheld({ path: AGENT, body: rpc(method, { id: "mine" }) });
  });

  test.each([
    ["not JSON", '{"tasks":[{"id":"yours"}', {}],
    ["in an encoding that is not known", '{"tasks":[{"id":"yours"}]}', { "content-encoding": "compress" }],
    ["too large", JSON.stringify({ tasks: [{ id: "yours", data: "x".repeat(17_000_000) }] }), {}],
    [
      "too large once it is decompressed",
      gzipSync(`{"tasks":[{"id":"yours"}${" ".repeat(17_000_000)}]}`),
      { "content-encoding": "gzip" },
    ],
  ])("a list that is %s is never forwarded", async (_, body, headers) => {
    answer(body, headers);
    await withheld({ verb: "GET", path: `${AGENT}/tasks` });
    expect(puppet.requests[0].headers["accept-encoding"]).toBe("identity");
  });

  const LIST = '{"tasks":[{"id":"yours"},{"id":"mine","metadata":{"n":9007199254740993}}]}';
  const OWN_LIST =
    '{"tasks":[{"id":"mine","metadata":{"n":9007199254740993}}],"nextPageToken":"","pageSize":1,"totalSize":1}';

  test.each([
    ["JSON typed as a stream", LIST, SSE, OWN_LIST],
    ["JSON after a byte order mark", `\ufeff ${LIST}`, {}, ` ${OWN_LIST}`],
    ["a stream typed as JSON", `data: ${LIST}\nid: 7\n\n`, {}, `data: ${OWN_LIST}\nid: 7\n\n`],
    ["gzip", gzipSync(LIST), { "content-encoding": "gzip" }, OWN_LIST],
    ["brotli", brotliCompressSync(LIST), { "content-encoding": "br" }, OWN_LIST],
  ])("a list that is %s has the caller's tasks alone, with their digits", async (_, body, headers, expected) => {
    answer(body, headers);
    const reply = await gate.as("me", { verb: "GET", path: `${AGENT}/tasks` });
    expect([reply.body, reply.headers["content-encoding"]]).toEqual([expected, undefined]);
  });

  test("JSON in the middle of a stream does not pass for a line of it", async () => {
    answer(`: hello\n\n${LIST}\n\n`, SSE);
    const { body } = await gate.as("me", { verb: "GET", path: `${AGENT}/tasks` });
    expect(body).toMatch(/^: hello\n\nevent: error\ndata: (?!.*yours).*reply_withheld.*\n\n$/);
  });

  test.each([
    ["a stream typed as JSON", (json) => `data: ${json}\n\n`, { "content-type": "application/json" }],
    ["JSON typed as a stream", (json) => json, SSE],
    ["a stream with keep-alives", (json) => `event: ping\ndata: 12:00\n\ndata: ${json}\n\ndata: [DONE]\n\n`, SSE],
  ])("a new task gets its owner from %s", async (id, frame, headers) => {
    const body = frame(result({ task: lateTask(id, id) }));
    answer(body, headers);
    expect([(await gate.as("me", { path: AGENT, body: sendBody() })).body === body, await mayGet("me", id)]).toEqual([
      true,
      true,
    ]);
  });

  test("an error page passes, but not in place of a list", async () => {
    answer("Bad gateway", {}, 502);
    expect(await gate.as("me", { path: AGENT, body: sendBody() })).toMatchObject({ status: 502, body: "Bad gateway" });
    expect(await gate.as("me", { verb: "GET", path: `${AGENT}/tasks` })).toMatchObject({ status: 502, body: "" });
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

  test("under observe, a reply that cannot be read passes, records nothing, and is counted", async () => {
    const series = 'waybill_gate_unreadable_replies_total{name="old"}';
    answer('{"result":{"task":{"id":"broken"}');
    expect((await gate.as("me", { path: "/a2a/old", body: sendBody() })).body).toContain("broken");
    answer("{}");
    const { log } = await gate.as("me", { path: "/a2a/old", body: rpc("GetTask", { id: "broken" }) });
    expect([log.would_refuse, (await metricsOf(gate.waybill))[series]]).toEqual(["task_not_found", 1]);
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

  test("a reply that is only followed keeps its encoding, even one that cannot be decoded", async () => {
    const get = () => gate.as("me", { path: "/a2a/open", body: rpc("GetTask", { id: "any" }) });
    answer(gzipSync(result(task("any"))), { "content-encoding": "gzip" });
    expect(await get()).toMatchObject({
      headers: { "content-encoding": "gzip" },
      log: { a2a_task_state: "TASK_STATE_WORKING" },
    });
    answer("not gzip", { "content-encoding": "gzip" });
    expect(await get()).toMatchObject({ status: 200, body: "not gzip" });
  });

  test("under observe, the tasks of a list are not taken for the call's own", async () => {
    answer(JSON.stringify([task("listed")]));
    const { log } = await gate.as("me", { verb: "GET", path: "/a2a/old/v1/tasks" });
    expect([log.a2a_task_id ?? undefined, await gate.audit("--task", "listed")]).toEqual([undefined, []]);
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

test("at shutdown a reply that has not been checked is cut, and a send that is cut has its outcome row", async () => {
  const outer = gate;
  gate = await startGate({
    gate: { audit: true },
    shutdown: { delay: "0s", timeout: "1s" },
    a2a: { agents: { weather: { url: puppet.url } } },
  });
  await start("me", "mine");
  const waiting = [];
  puppet.answer = (_, response) => waiting.push(response);
  const headers = { ...(await gate.bearer("me")), baggage: "incident=cut" };
  const replies = [sendBody(), rpc("GetTask", { id: "mine" })].map((body) =>
    receive(gate.envoy.url, { path: AGENT, body, headers }),
  );
  await until("both calls", () => waiting.length === 2);
  await gate.waybill.stop("SIGTERM");
  for (const response of waiting) response.end(result(task("yours")));
  expect(JSON.stringify(await Promise.all(replies))).not.toContain("yours");
  expect(await gate.audit("--incident", "cut")).toMatchObject([
    { event: "handoff" },
    { event: "outcome", outcome: "none" },
  ]);
  await gate.stop();
  gate = outer;
});
