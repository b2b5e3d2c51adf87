export interface McpMethod {
  readonly access: "read" | "write";
  /** The field of `params` that says what the call is about. */
  readonly subject?: "name" | "uri" | "taskId";
  /** The `Mcp-Name` header mirrors the subject. */
  readonly mirrored?: true;
  /** The subject is a name with a label of its own. */
  readonly names?: "tool" | "prompt";
}

export const LISTEN = "subscriptions/listen";

const READ: McpMethod = { access: "read" };

/** What a client may send, in any published version and in the official SDK's extensions. */
export const MCP_METHODS: ReadonlyMap<string, McpMethod> = new Map<string, McpMethod>([
  ["initialize", READ],
  ["ping", READ],
  ["server/discover", READ],
  [LISTEN, READ],
  ["logging/setLevel", READ],
  ["completion/complete", READ],
  ["tools/list", READ],
  ["tools/call", { access: "write", subject: "name", mirrored: true, names: "tool" }],
  ["prompts/list", READ],
  ["prompts/get", { access: "read", subject: "name", mirrored: true, names: "prompt" }],
  ["resources/list", READ],
  ["resources/templates/list", READ],
  ["resources/read", { access: "read", subject: "uri", mirrored: true }],
  ["resources/subscribe", { access: "read", subject: "uri" }],
  ["resources/unsubscribe", { access: "read", subject: "uri" }],
  ["resources/directory/read", { access: "read", subject: "uri" }],
  ["tasks/list", READ],
  ["tasks/result", { access: "read", subject: "taskId", mirrored: true }],
  ["tasks/get", { access: "read", subject: "taskId", mirrored: true }],
  ["tasks/update", { access: "write", subject: "taskId", mirrored: true }],
  ["tasks/cancel", { access: "write", subject: "taskId", mirrored: true }],
  ["skills/list", READ],
  ["skills/get", { access: "read", subject: "uri" }],
  ["events/list", READ],
  ["events/poll", { access: "read", subject: "name", mirrored: true }],
  ["events/stream", { access: "read", subject: "name", mirrored: true }],
  ["events/subscribe", { access: "write", subject: "name", mirrored: true }],
  ["events/unsubscribe", { access: "write", subject: "name", mirrored: true }],
  ["notifications/initialized", READ],
  ["notifications/cancelled", READ],
  ["notifications/progress", READ],
  ["notifications/roots/list_changed", READ],
  ["notifications/tasks/status", READ],
]);

/** An extension's own method, or one that is labelled `other`. */
const isUnknown = (method: string): boolean =>
  method === "other" || !(MCP_METHODS.has(method) || MCP_RESERVED_METHODS.includes(method));

/** Whether the method's result can be a new task. */
export function mayBeginTask(method: string | undefined): boolean {
  return method !== undefined && (method === "tools/call" || isUnknown(method));
}

/** Whether the method's result can have `cacheScope`. */
export function mayBeCached(method: string): boolean {
  return isUnknown(method) || /\/(list|read|discover)$|^(skills|prompts)\//.test(method);
}

export const MCP_METHOD_BY_VERB: ReadonlyMap<string, string> = new Map([
  ["GET", "stream"],
  ["DELETE", "terminate"],
  ["OPTIONS", "none"],
]);

/** Method labels that no body can claim by spelling them. */
export const MCP_RESERVED_METHODS: readonly string[] = [...MCP_METHOD_BY_VERB.values(), "response", "other"];

/** What any client needs in order to connect, stay connected and see what it may use. */
export const MCP_CONNECTING: readonly string[] = [
  "initialize",
  "server/discover",
  "ping",
  "logging/setLevel",
  "response",
  "stream",
  "terminate",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  ...[...MCP_METHODS.keys()].filter((method) => method.startsWith("notifications/")),
];

export const MCP_TASK_METHODS: readonly string[] = [...MCP_METHODS.keys()].filter((name) => name.startsWith("tasks/"));
