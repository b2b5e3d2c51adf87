// Requests that start out valid, and are then written in ways on which parsers and routers may differ.
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { grpcFrame, type Request } from "../support/http.js";
import { AGENT, AGENT_HOST, TOOLS } from "./programs.js";

const pick = fc.constantFrom;
/** Each part is mostly left alone, or hardly any request would run. */
const mostly = (usual, unusual, weight = 8) => fc.oneof({ arbitrary: fc.constant(usual), weight }, unusual);
const hex = (letter, width) => letter.charCodeAt(0).toString(16).padStart(width, "0");

function atOneLetter(text, change) {
  return fc.nat(text.length - 1).map((at) => text.slice(0, at) + change(text[at]) + text.slice(at + 1));
}

const respelt = (text) =>
  fc.oneof(
    pick(text.toUpperCase(), text.toLowerCase(), text.replace("s", "ſ"), text.replace(/k/i, "\u212a")),
    pick(` ${text}`, `${text} `, `${text}\n`, `${text}\0`, `${text}_`, text.normalize("NFD")),
    atOneLetter(text, (letter) => letter.toUpperCase()),
  );

const jsonString = (text) =>
  fc.oneof(
    { arbitrary: fc.constant(JSON.stringify(text)), weight: 24 },
    { arbitrary: atOneLetter(text, (letter) => `\\u${hex(letter, 4)}`).map((each) => `"${each}"`), weight: 3 },
    fc.oneof(
      respelt(text).map((each) => JSON.stringify(each)),
      pick(`["${text}"]`, `"${text.replaceAll("/", "\\/")}"`),
    ),
  );

/** The members in any order. Sometimes a rival joins them: one of their keys again, in any spelling. */
function jsonObject(members, rivals) {
  const member = (key, value) => fc.tuple(key, value).map((pair) => pair.join(":"));
  const own = Object.entries(members).map(([key, value]) => member(jsonString(key), value));
  const rival = pick(...Object.entries(rivals)).chain(([key, value]) =>
    member(fc.oneof(jsonString(key), respelt(key).map(JSON.stringify)), value),
  );
  return fc
    .tuple(...own, mostly(undefined, rival))
    .map((all) => all.filter(Boolean))
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }))
    .map((all) => `{${all.join(",")}}`);
}

const json = (value) => fc.constant(JSON.stringify(value));

function envelope(method, params, rivals) {
  const members = { jsonrpc: json("2.0"), id: fc.nat().map(String), method: jsonString(method), params };
  return jsonObject(members, { ...rivals, result: json({}) }).chain((text) =>
    mostly(text, pick(`\ufeff${text}`, `\r\n ${text}\r\n`, `[${text}]`, text + text, `${text},`)),
  );
}

const percent = (letter) => `%${hex(letter, 2)}`;
const ENDINGS = ["/", "//", "/.", "/x/..", ";x", "%0A", "%0D", "%20", "%00", "%2F", "%3F", "%23", "#x", "?a=/tasks/t"];
const PATH_EDITS = [
  (path) => pick(...ENDINGS).map((ending) => path + ending),
  (path) => pick(...ENDINGS).map((ending) => path + ending),
  (path) => atOneLetter(path, (letter) => letter.toUpperCase()),
  (path) => atOneLetter(path, percent),
  (path) => pick("%3A", "%3a", "%253A").map((colon) => path.replace(":", colon)),
  (path) =>
    pick("//", "/./", "/x/../", "/%2e/", "%2F", "\\", ";x/", "/tenant/").map((slash) =>
      path.replace(/\/(?=[^/]+$)/, slash),
    ),
];

/** `prefix` is edited less often than the rest, since nearly every edit to it is refused. */
function pathOf(prefix, rest) {
  const edit = (path) => pick(...PATH_EDITS).chain((each) => each(path));
  const once = rest ? edit(rest) : pick(...ENDINGS);
  const edited = fc.oneof(once, once, once.chain(edit)).map((each) => prefix + each);
  return fc.oneof(fc.constant(prefix + rest), edited, mostly(prefix + rest, edit(prefix + rest), 1));
}

const ODD_HEADERS = pick(
  ...["DELETE", "POST", "GET"].map((verb) => ({ "x-http-method-override": verb })),
  ...["text/plain", "application/grpc", "application/json; charset=utf-16"].map((type) => ({ "content-type": type })),
  ...["1.0", "0.3", ""].map((version) => ({ "a2a-version": version })),
  ...["2025-03-26", "2026-07-28"].map((version) => ({ "mcp-protocol-version": version })),
  { "content-encoding": "gzip" },
  { "mcp-method": "tools/list" },
  { "mcp-name": "get_deploy" },
  { "mcp-name": "=?base64?c2hlbGw=?=" },
  { "x-a2a-method": "GetTask", "x-mcp-toolname": "get_deploy" },
);

function request({ verb, headers, ...parts }): fc.Arbitrary<Request> {
  return fc
    .record({
      ...parts,
      verb: mostly(verb, pick("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")),
      headers: mostly({}, ODD_HEADERS, 4).map((odd) => ({ ...headers, ...odd })),
    })
    .map((each) => (each.body && each.headers["content-encoding"] ? { ...each, body: gzipSync(each.body) } : each));
}

const MESSAGE = { messageId: "m", role: "ROLE_USER", parts: [{ text: "hi" }] };
const OLD_MESSAGE = { kind: "message", messageId: "m", role: "user", parts: [{ kind: "text", text: "hi" }] };
const HOOK = { url: "https://hook.invalid/" };
const TASK = { id: "t" };
const CONFIG = { id: "c", taskId: "t" };
const OLD_CONFIG = { id: "t", pushNotificationConfigId: "c" };
const PUSH = "tasks/pushNotificationConfig";
const CONFIGS = "/tasks/{id}/pushNotificationConfigs";

/** The v1.0 method and its params, the same for v0.3, and the REST routes. */
const OPERATIONS = [
  ["SendMessage", { message: MESSAGE }, "message/send", { message: OLD_MESSAGE }, "POST /message:send"],
  ["SendStreamingMessage", { message: MESSAGE }, "message/stream", { message: OLD_MESSAGE }, "POST /message:stream"],
  ["GetTask", TASK, "tasks/get", TASK, "GET /tasks/{id}"],
  ["ListTasks", {}, "tasks/list", {}, "GET /tasks"],
  ["CancelTask", TASK, "tasks/cancel", TASK, "POST /tasks/{id}:cancel"],
  ["SubscribeToTask", TASK, "tasks/resubscribe", TASK, "GET /tasks/{id}:subscribe", "POST /tasks/{id}:subscribe"],
  [
    "CreateTaskPushNotificationConfig",
    { ...CONFIG, ...HOOK },
    `${PUSH}/set`,
    { taskId: "t", pushNotificationConfig: HOOK },
    `POST ${CONFIGS}`,
  ],
  ["GetTaskPushNotificationConfig", CONFIG, `${PUSH}/get`, OLD_CONFIG, `GET ${CONFIGS}/{id}`],
  ["ListTaskPushNotificationConfigs", { taskId: "t" }, `${PUSH}/list`, TASK, `GET ${CONFIGS}`],
  ["DeleteTaskPushNotificationConfig", CONFIG, `${PUSH}/delete`, OLD_CONFIG, `DELETE ${CONFIGS}/{id}`],
  ["GetExtendedAgentCard", {}, "agent/getAuthenticatedExtendedCard", {}, "GET /extendedAgentCard"],
];

const V1 = { "a2a-version": "1.0" };
const A2A_RIVALS = { method: pick('"CancelTask"', '"tasks/cancel"'), params: json(TASK) };
const IDS = pick(
  ...["a%2Fb", "a%2Fb", "t:cancel", "t:subscribe", "t%3Asubscribe", "t;x", "%2e%2e", "", "t%0A", "%FF"],
  ...["tasks", "extendedAgentCard", "pushNotificationConfigs", "t%2FpushNotificationConfigs", "message:send"],
);

const a2aJsonRpc = fc.tuple(pick(...OPERATIONS), fc.boolean()).chain(([operation, isOld]) => {
  const [method, params] = operation.slice(isOld ? 2 : 0);
  const path = mostly(AGENT, fc.oneof(pathOf(AGENT, ""), pathOf(AGENT, "/tasks/t:subscribe")), 3);
  return request({ verb: "POST", path, headers: isOld ? {} : V1, body: envelope(method, json(params), A2A_RIVALS) });
});

const ROUTES = OPERATIONS.flatMap(([, params, , , ...routes]) => routes.map((route) => [...route.split(" "), params]));
const a2aRest = fc
  .tuple(pick(...ROUTES), pick("", "", "/tenant", "/v1"), mostly("t", IDS, 1))
  .chain(([[verb, route, params], base, id]) => {
    const body = verb === "POST" && !route.includes("}:") ? JSON.stringify(params) : undefined;
    return request({
      verb,
      path: pathOf(`${AGENT}/rest${base}`, route.replace("{id}", id).replace("{id}", "c")),
      headers: base === "/v1" ? {} : V1,
      body: mostly(body, envelope("CancelTask", json(TASK), A2A_RIVALS), 16),
    });
  });

const RPCS = [
  ...OPERATIONS.map(([name]) => name),
  "TaskSubscription",
  "GetAgentCard",
  "ListTaskPushNotificationConfig",
];
/** Protobuf strings that most rpcs take for the id of a task. */
const GRPC_MESSAGES = { "/lf.a2a.v1": "\x12\x01t", "/a2a.v1": "\n\x07tasks/t" };
const a2aGrpc = fc.tuple(pick(...RPCS), pick("/lf.a2a.v1", "/a2a.v1")).chain(([rpc, service]) =>
  request({
    verb: "POST",
    host: fc.constant(AGENT_HOST),
    path: pathOf(service, `.A2AService/${rpc}`),
    headers: { "content-type": "application/grpc", te: "trailers", ...(service.startsWith("/lf") && V1) },
    body: mostly(grpcFrame(GRPC_MESSAGES[service]), pick(grpcFrame(), Buffer.concat([grpcFrame(), grpcFrame()]))),
  }),
);

const MCP_CALLS = [
  ...["get_deploy", "Get_Deploy", "shell", "é b"].map((name) => ["tools/call", name]),
  ...["diagnose", "secret"].map((name) => ["prompts/get", name]),
  ["tools/list"],
  ["prompts/list"],
];
export const ACCEPT = { accept: "application/json, text/event-stream" };
const MODERN_META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

const mcp = (session) =>
  fc.tuple(pick(...MCP_CALLS), pick("modern", "stateless", "session")).chain(([[method, name], era]) => {
    const members = { ...(name && { name: jsonString(name) }), _meta: json(era === "modern" ? MODERN_META : {}) };
    const params = jsonObject(members, { name: pick('"shell"', '"secret"') });
    const rivals = { method: pick('"tools/call"', '"tools/list"'), params: json({ name: "shell" }) };
    const mirrored = name && { "mcp-name": `=?base64?${Buffer.from(name).toString("base64")}?=` };
    const headers = {
      modern: { "mcp-protocol-version": "2026-07-28", "mcp-method": method, ...mirrored },
      session: { "mcp-protocol-version": "2025-11-25", "mcp-session-id": session },
    }[era];
    const rest = era === "session" ? "/session" : "";
    return request({
      verb: "POST",
      path: mostly(TOOLS + rest, pathOf(TOOLS, rest), 3),
      headers: { ...ACCEPT, ...headers },
      body: envelope(method, params, rivals),
    });
  });

/** `session` is an open MCP session. */
export const requestKinds = (session: string) => ({
  "A2A JSON-RPC": a2aJsonRpc,
  "A2A REST": a2aRest,
  "A2A gRPC": a2aGrpc,
  // On the session, a GET is a stream that never ends, and a DELETE would end it for the requests that follow.
  MCP: mcp(session).filter(({ verb }) => !["GET", "HEAD", "DELETE"].includes(verb)),
});
