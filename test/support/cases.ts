// Requests and what must become of them under `standardConfig`. Run on the pure labeller, and through real Envoy.
// The expected values are written out from the protocols, and not read from the tables under test.
import { grpcFrame, type Request, rpc, toolCall } from "./http.js";

export interface Labelled extends Request {
  labels: Record<string, string>;
  notes?: Record<string, string>;
  /** No backend is published there, so Envoy answers with a labelled 404. */
  unrouted?: boolean;
}

export interface Refused extends Request {
  reason: string;
}

const WEATHER = "/a2a/weather";
const TOOLS = "/mcp/control-plane";

const a2a = (method, binding, access, more = {}) => ({
  a2a_agent: "weather",
  a2a_method: method,
  a2a_binding: binding,
  a2a_version: "0.3",
  a2a_access: access,
  ...more,
});

const mcp = (method, access, more = {}) => ({
  mcp_servername: "control-plane",
  mcp_method: method,
  mcp_version: "none",
  mcp_access: access,
  ...more,
});

const CONFIGS = "/tasks/t/pushNotificationConfigs";

/** The v1.0 name, its access, older JSON-RPC names, REST routes, and the v0.3 rpc. */
const A2A_OPERATIONS: [string, string, string[], string[], string?][] = [
  ["SendMessage", "write", ["message/send", "tasks/send"], ["POST /message:send", "POST /v1/message:send"]],
  ["SendStreamingMessage", "write", ["message/stream", "tasks/sendSubscribe"], ["POST /tenant/message:stream"]],
  ["GetTask", "read", ["tasks/get"], ["GET /tasks/t", "HEAD /tasks/t", "GET /v1/tasks/a%2Fb%20c?historyLength=1"]],
  ["ListTasks", "read", [], ["GET /tasks", "GET /rest/tasks/?pageSize=1"], "ListTask"],
  ["CancelTask", "write", ["tasks/cancel"], ["POST /tasks/t:cancel", "POST /v1/tasks/t:cancel/"]],
  [
    "SubscribeToTask",
    "read",
    ["tasks/resubscribe"],
    ["POST /tasks/t:subscribe", "GET /tasks/t:subscribe"],
    "TaskSubscription",
  ],
  [
    "CreateTaskPushNotificationConfig",
    "write",
    ["tasks/pushNotificationConfig/set", "tasks/pushNotification/set"],
    [`POST ${CONFIGS}`],
  ],
  [
    "GetTaskPushNotificationConfig",
    "read",
    ["tasks/pushNotificationConfig/get", "tasks/pushNotification/get"],
    [`GET ${CONFIGS}/c`],
  ],
  [
    "ListTaskPushNotificationConfigs",
    "read",
    ["tasks/pushNotificationConfig/list"],
    [`GET ${CONFIGS}`],
    "ListTaskPushNotificationConfig",
  ],
  ["DeleteTaskPushNotificationConfig", "write", ["tasks/pushNotificationConfig/delete"], [`DELETE ${CONFIGS}/c`]],
  [
    "GetExtendedAgentCard",
    "read",
    ["agent/getAuthenticatedExtendedCard"],
    ["GET /extendedAgentCard", "GET /v1/card"],
    "GetAgentCard",
  ],
];

const grpc = (path): Request => ({
  path,
  host: "ops.agents.example",
  headers: { "content-type": "application/grpc" },
  body: grpcFrame("\n\x01t"),
});

const a2aOperations = A2A_OPERATIONS.flatMap(([name, access, older, routes, olderRpc = name]): Labelled[] => [
  ...[name, ...older].map((method) => ({ path: WEATHER, body: rpc(method), labels: a2a(name, "jsonrpc", access) })),
  ...routes.map((route) => {
    const [verb, path] = route.split(" ");
    const body = verb === "POST" && !path.includes("t:") ? '{"message":{}}' : undefined;
    return { path: WEATHER + path, verb, body, labels: a2a(name, "rest", access) };
  }),
  {
    ...grpc(`/lf.a2a.v1.A2AService/${name}`),
    labels: a2a(name, "grpc", access, { a2a_agent: "ops", a2a_version: "1.0" }),
  },
  { ...grpc(`/a2a.v1.A2AService/${olderRpc}`), labels: a2a(name, "grpc", access, { a2a_agent: "ops" }) },
]);

const MCP_READS = `initialize ping server/discover subscriptions/listen logging/setLevel completion/complete tools/list
  prompts/list resources/list resources/templates/list resources/read resources/subscribe resources/unsubscribe
  resources/directory/read tasks/list tasks/result tasks/get skills/list skills/get events/list events/poll events/stream
  notifications/initialized notifications/cancelled notifications/progress notifications/roots/list_changed
  notifications/tasks/status`.split(/\s+/);
const MCP_WRITES = ["tasks/cancel", "tasks/update", "events/subscribe", "events/unsubscribe"];
const MCP_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

const CANCEL = a2a("CancelTask", "jsonrpc", "write");
const UNKNOWN_RPC = a2a("other", "jsonrpc", "write");
const GET_DEPLOY = mcp("tools/call", "read", { mcp_toolname: "get_deploy" });
const openTool = (name) => mcp("tools/call", "write", { mcp_servername: "open", mcp_toolname: name });
const cancel = (more): Labelled => ({ path: WEATHER, body: rpc("CancelTask"), labels: CANCEL, ...more });
const getDeploy = (more): Labelled => ({ path: TOOLS, body: toolCall("get_deploy"), labels: GET_DEPLOY, ...more });

export const LABELLED: Labelled[] = [
  ...a2aOperations,
  ...["agent-card.json", "agent.json"].map((file) => ({
    path: `${WEATHER}/.well-known/${file}`,
    verb: "GET",
    labels: a2a("GetAgentCard", "none", "read"),
  })),
  { path: `${WEATHER}/x/.well-known/agent.json`, verb: "GET", labels: a2a("other", "none", "write") },
  { path: WEATHER, verb: "OPTIONS", labels: a2a("none", "none", "read") },
  { path: `${WEATHER}/tasks/t`, verb: "PUT", labels: a2a("other", "none", "write") },
  ...["GetAgentCard", "none", "cancelTask", "Invented", "constructor", "__proto__"].map((method) => ({
    path: WEATHER,
    body: rpc(method),
    labels: UNKNOWN_RPC,
    notes: { raw_method: method },
  })),
  { path: WEATHER, body: rpc("é".repeat(100)), labels: UNKNOWN_RPC, notes: { raw_method: "é".repeat(64) } },
  { path: WEATHER, body: rpc('a\r\n"b"\u001b'), labels: UNKNOWN_RPC, notes: { raw_method: 'a\ufffd\ufffd"b"\ufffd' } },
  { path: WEATHER, body: rpc("acme/Ping"), labels: a2a("acme/Ping", "jsonrpc", "write") },
  {
    ...grpc("/lf.a2a.v1.A2AService/New"),
    labels: a2a("other", "grpc", "write", { a2a_agent: "ops", a2a_version: "1.0" }),
  },
  ...[
    ["1.0", "1.0"],
    ["0.3", "0.3"],
    ["0.3.0", "0.3"],
    ["1.0.1", "1.0"],
    ["2.0", "other"],
  ].map(([sent, a2a_version]) => cancel({ headers: { "a2a-version": sent }, labels: { ...CANCEL, a2a_version } })),
  cancel({ path: `${WEATHER}?A2A-Version=1.0`, labels: { ...CANCEL, a2a_version: "1.0" } }),
  cancel({ path: `${WEATHER}?A2A-Version=1.0&a2a-version=0.3`, labels: { ...CANCEL, a2a_version: "other" } }),
  cancel({ path: `${WEATHER}/jsonrpc/?x=/tasks/t` }),
  ...["ops.agents.example", "OPS.Agents.Example:8443", "ops.agents.example."].map((host) =>
    cancel({ host, labels: { ...CANCEL, a2a_agent: "ops" } }),
  ),
  cancel({
    path: "/a2a/weather2",
    unrouted: true,
    labels: { ...CANCEL, a2a_agent: "other" },
    notes: { raw_name: "weather2" },
  }),
  cancel({ path: "/a2a", unrouted: true, labels: { ...CANCEL, a2a_agent: "other" } }),

  // The same request, as people and libraries really write it.
  cancel({ body: `\ufeff${rpc("CancelTask")}` }),
  cancel({ body: '\r\n{\r\n\t"method" : "CancelTask" ,\r\n\t"jsonrpc" : "2.0"\r\n}\r\n' }),
  cancel({ body: String.raw`{"jsonrpc":"2\u002e0","\u006dethod":"tasks\/cancel"}` }),
  cancel({ body: rpc("CancelTask", { method: "GetTask", nested: [{ jsonrpc: 1, id: 2, Method: 3 }] }) }),
  cancel({ chunked: true }),
  ...["text/plain", "application/json; charset=UTF-8", 'application/a2a+json;charset="utf-8"'].map((type) =>
    cancel({ headers: { "content-type": type } }),
  ),
  cancel({ headers: { "content-encoding": "identity" } }),
  ...["0", '"a b"', "null", "9007199254740993"].map((id) =>
    cancel({ body: `{"jsonrpc":"2.0","id":${id},"method":"CancelTask"}`, notes: { rpc_id: id } }),
  ),

  ...MCP_READS.map((method) => ({ path: TOOLS, body: rpc(method), labels: mcp(method, "read") })),
  ...MCP_WRITES.map((method) => ({ path: TOOLS, body: rpc(method), labels: mcp(method, "write") })),
  ...[...MCP_VERSIONS.map((version) => [version, version]), ["2099-01-01", "other"]].map(([sent, mcp_version]) =>
    getDeploy({ headers: { "mcp-protocol-version": sent }, labels: { ...GET_DEPLOY, mcp_version } }),
  ),
  ...[
    ["GET", "stream"],
    ["DELETE", "terminate"],
    ["OPTIONS", "none"],
  ].map(([verb, method]) => ({
    path: `${TOOLS}/sse`,
    verb,
    labels: mcp(method, "read"),
  })),
  { path: TOOLS, verb: "PUT", labels: mcp("other", "write") },
  ...['"result":{}', '"error":{"code":1,"message":""}'].map((reply) => ({
    path: TOOLS,
    body: `{"jsonrpc":"2.0","id":7,${reply}}`,
    labels: mcp("response", "read"),
  })),
  ...["response", "stream", "terminate", "none", "other", "Tools/Call"].map((method) => ({
    path: TOOLS,
    body: rpc(method, { name: "get_deploy" }),
    labels: mcp("other", "write"),
    notes: { raw_method: method },
  })),
  getDeploy({ path: `${TOOLS}/messages?sessionId=1` }),
  getDeploy({
    body: String.raw`{"params":{"arguments":{"name":"x"},"name":"get\u005fdeploy"},"method":"tools\/call","jsonrpc":"2.0"}`,
  }),
  getDeploy({ headers: { "mcp-method": "tools/call", "mcp-name": "get_deploy", "mcp-param-region": "eu" } }),
  getDeploy({
    path: "/hosted",
    host: "tools.example",
    labels: { ...openTool("get_deploy"), mcp_servername: "hosted" },
  }),
  {
    path: TOOLS,
    body: toolCall("restart_deploy"),
    labels: mcp("tools/call", "write", { mcp_toolname: "restart_deploy" }),
  },
  ...["shell", "Get_Deploy", "toString"].map((name) => ({
    path: TOOLS,
    body: toolCall(name),
    labels: mcp("tools/call", "write", { mcp_toolname: "other" }),
    notes: { raw_name: name },
  })),
  ...["a/b.c-d_9", "x".repeat(128)].map((name) => ({
    path: "/mcp/open",
    body: toolCall(name),
    labels: openTool(name),
  })),
  ...["", ".hidden", "a b", "a\r\nx-evil: 1", "x".repeat(129), "x".repeat(8192)].map((name) => ({
    path: "/mcp/open",
    body: toolCall(name),
    labels: openTool("other"),
  })),
  {
    path: "/mcp/open",
    body: toolCall("é b"),
    headers: { "mcp-name": "=?base64?w6kgYg==?=" },
    labels: openTool("other"),
  },
  ...[
    ["diagnose", "diagnose"],
    ["unknown", "other"],
  ].map(([name, mcp_promptname]) => ({
    path: TOOLS,
    body: rpc("prompts/get", { name }),
    labels: mcp("prompts/get", "read", { mcp_promptname }),
  })),
  {
    path: TOOLS,
    body: rpc("resources/read", { uri: "db://orders/1?token=secret" }),
    labels: mcp("resources/read", "read"),
    notes: { mcp_resource: "db://orders/1" },
  },
  {
    path: TOOLS,
    body: rpc("tasks/get", { taskId: "t" }),
    headers: { "mcp-name": "t" },
    labels: mcp("tasks/get", "read"),
  },
  { path: "/mcp", body: rpc("ping"), unrouted: true, labels: mcp("ping", "read", { mcp_servername: "other" }) },
];

const bodies = (reason, path, ...texts): Refused[] => texts.map((body) => ({ path, body, reason }));
const envelope = (members) => `{"jsonrpc":"2.0","id":1,${members}}`;
const headers = (reason, ...lists): Refused[] =>
  lists.map((each) => ({ path: TOOLS, body: toolCall("get_deploy"), headers: each, reason }));
const paths = (...routes): Refused[] =>
  routes.map((route) => {
    const [verb, path] = route.split(" ");
    return { verb, path, body: verb === "POST" ? rpc("GetTask") : undefined, reason: "ambiguous_path" };
  });

export const REFUSED: Refused[] = [
  ...bodies("parse_error", WEATHER, undefined, " ", "{", `${rpc("GetTask")}x`, rpc("GetTask") + rpc("CancelTask")),
  ...bodies("parse_error", WEATHER, envelope('"method":"GetTask",'), envelope('"method":"GetTask","params":"\n"')),
  ...bodies("parse_error", WEATHER, Buffer.from(rpc("GetTask", "é"), "latin1"), Buffer.from(rpc("GetTask"), "utf16le")),
  ...bodies("parse_error", `${WEATHER}/message:send`, undefined, "text"),
  ...[Buffer.of(0, 0), Buffer.concat([grpcFrame(), grpcFrame()]), rpc("CancelTask")].map((body) => ({
    ...grpc("/lf.a2a.v1.A2AService/GetTask"),
    body,
    reason: "parse_error",
  })),

  ...bodies(
    "invalid_request",
    WEATHER,
    "1",
    '"GetTask"',
    "{}",
    rpc(7),
    '{"method":"GetTask"}',
    envelope('"result":{}'),
  ),
  ...bodies("invalid_request", WEATHER, '{"jsonrpc":2.0,"method":"GetTask"}', '{"jsonrpc":"1.0","method":"GetTask"}'),
  ...bodies(
    "invalid_request",
    TOOLS,
    rpc("tools/call"),
    rpc("tools/call", ["get_deploy"]),
    rpc("prompts/get", { name: 1 }),
  ),
  ...["GET", "DELETE", "PUT"].map((verb) => ({ path: TOOLS, verb, body: toolCall("x"), reason: "invalid_request" })),

  ...bodies("batch", TOOLS, `[${rpc("ping")}]`, "[]"),

  ...bodies(
    "ambiguous_body",
    TOOLS,
    envelope('"method":"ping","method":"tools/list"'),
    envelope(String.raw`"method":"ping","\u006dethod":"ping"`),
    envelope('"method":"ping","Method":"tools/call"'),
    envelope('"METHOD":"ping"'),
    envelope('"method":"ping","ID":2'),
    envelope('"method":"ping","jſonrpc":"2.0"'),
    envelope('"method":"ping","result":{}'),
    envelope('"Method":"tools/call","error":{}'),
    envelope('"method":"tools/call","params":{"name":"get_deploy"},"paramſ":{"name":"shell"}'),
    envelope('"method":"tools/call","params":{"name":"get_deploy","name":"shell"}'),
    envelope('"method":"tools/call","params":{"name":"get_deploy","NAME":"shell"}'),
    envelope('"method":"tasks/get","params":{"taskId":"a","tas\u212aId":"b"}'),
  ),
  ...bodies("ambiguous_body", `${WEATHER}/tasks/t:subscribe`, rpc("CancelTask"), '{"JSONRPC":"2.0"}'),

  ...paths("POST /a2a/we%61ther", "POST /a2a/weather/../ops", "POST /a2a/weather/%2e%2e/ops", "POST /a2a//weather"),
  ...paths("POST /a2a/weather/..%2F..%2Fmcp/open", "POST /a2a/weather/..;/ops", "POST /mcp/open/../strict"),
  ...paths("POST /a2a/weather/tasks/t%3Acancel", "GET /a2a/weather/tasks/t%3Asubscribe", "GET /a2a/weather/TASKS/t"),
  ...paths("GET /a2a/weather/tasks/tasks", "POST /a2a/weather/MESSAGE:SEND", "POST /a2a/weather/rpc;x"),
  // Go's server decodes each segment by itself, and ran a subscription, a listing and a deletion for these.
  ...paths(
    "GET /a2a/weather/rest/tasks/a%2Fb%3Asubscribe",
    "GET /a2a/weather/rest/tas%6bs/a%2Fb/pushNotificationConfigs",
    "DELETE /a2a/weather/rest/tasks/t%2FpushNotificationConfigs/pushNotificationC%6fnfigs/c",
  ),
  // Go's v0.3 server takes this for a subscription with an empty id, and not for a task named ":subscribe".
  ...paths("GET /a2a/weather/rest/v1/tasks/:subscribe"),
  ...headers("ambiguous_path", { "x-http-method-override": "DELETE" }, { x_method_override: "DELETE" }),

  ...headers(
    "header_mismatch",
    { "mcp-method": "ping" },
    { "mcp-name": "restart_deploy" },
    { "mcp-name": ["get_deploy", "restart_deploy"] },
    { "mcp-name": "=?base64?Z2V0X2RlcGxveQ?=" },
  ),

  ...headers(
    "unsupported_encoding",
    { "content-encoding": "gzip" },
    { "content-encoding": "identity, br" },
    { "content-type": "application/json; charset=utf-16" },
    { "content-type": "application/json; charset=utf-8; charset=utf-7" },
  ),

  ...bodies("too_large", TOOLS, envelope(`"method":"ping","params":${"[".repeat(512)}${"]".repeat(512)}`)),
  ...bodies("too_large", TOOLS, rpc("x".repeat(8193)), toolCall("x".repeat(8193))),

  ...bodies("unlisted", "/mcp/strict", toolCall("shell"), rpc("prompts/get", { name: "any" })),
];

export const STATUS = { unsupported_encoding: 415, too_large: 413, unlisted: 403 };
export const CODE = { parse_error: -32700, header_mismatch: -32020 };

export function titled<Case extends Request>(cases: Case[]): [string, Case][] {
  return cases.map((each) => {
    const { verb = "POST", host = "", path, headers, body = "" } = each;
    return [`${verb} ${host}${path} ${JSON.stringify([headers, String(body).slice(0, 90)])}`, each];
  });
}
