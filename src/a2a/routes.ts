import { A2A_GRPC_SERVICES, type A2aOperation, type A2aVersion } from "./methods.js";

export type A2aBinding = "jsonrpc" | "rest" | "grpc" | "none";

/** An operation that the verb and path name by themselves. */
export interface A2aRoute {
  readonly method: A2aOperation | "GetAgentCard";
  readonly binding: A2aBinding;
  readonly version?: A2aVersion;
  /** The official clients send this POST with no body. */
  readonly bodyOptional?: boolean;
}

export const CARD_PATHS: readonly [string, ...string[]] = ["/.well-known/agent-card.json", "/.well-known/agent.json"];
/** RFC 9727. */
export const CATALOG_PATH = "/.well-known/api-catalog";
/** Not `jwks.json`, which an identity provider on the same host may own. */
export const CARD_KEYS_PATH = "/.well-known/agent-card-keys.json";

const REST_ROUTES: readonly (readonly [verb: string, pathEnd: string, method: A2aOperation])[] = [
  ["POST", "/message:send", "SendMessage"],
  ["POST", "/message:stream", "SendStreamingMessage"],
  ["GET", "/tasks", "ListTasks"],
  ["GET", "/tasks/{id}", "GetTask"],
  ["POST", "/tasks/{id}:cancel", "CancelTask"],
  // The specification's prose says POST and its proto says GET.
  ["POST", "/tasks/{id}:subscribe", "SubscribeToTask"],
  ["GET", "/tasks/{id}:subscribe", "SubscribeToTask"],
  ["POST", "/tasks/{id}/pushNotificationConfigs", "CreateTaskPushNotificationConfig"],
  // v0.3's proto has the singular, and so have servers generated from it.
  ["POST", "/v1/task/{id}/pushNotificationConfigs", "CreateTaskPushNotificationConfig"],
  ["GET", "/tasks/{id}/pushNotificationConfigs", "ListTaskPushNotificationConfigs"],
  ["GET", "/tasks/{id}/pushNotificationConfigs/{id}", "GetTaskPushNotificationConfig"],
  ["DELETE", "/tasks/{id}/pushNotificationConfigs/{id}", "DeleteTaskPushNotificationConfig"],
  ["GET", "/extendedAgentCard", "GetExtendedAgentCard"],
  ["GET", "/v1/card", "GetExtendedAgentCard"],
  ["GET", "/agent/authenticatedExtendedCard", "GetExtendedAgentCard"],
];

interface Pattern {
  readonly verb: string;
  readonly exact: RegExp;
  /** As some routers match: in any letter case, and with ids that may be empty. */
  readonly lenient: RegExp;
  readonly route: A2aRoute;
}

function pattern(verb: string, template: string, route: A2aRoute): Pattern {
  const source = (id: string): string => `${template.replaceAll(".", "\\.").replaceAll("{id}", id)}$`;
  return { verb, exact: new RegExp(source("[^/]+")), lenient: new RegExp(source("[^/]*"), "iu"), route };
}

const PATTERNS: readonly Pattern[] = [
  ...CARD_PATHS.map((path) => pattern("GET", `^${path}`, { method: "GetAgentCard", binding: "none" })),
  ...REST_ROUTES.map(([verb, pathEnd, method]) =>
    pattern(verb, pathEnd, { method, binding: "rest", bodyOptional: pathEnd.includes("{id}:") }),
  ),
  ...A2A_GRPC_SERVICES.flatMap(({ name, version, rpcs }) =>
    [...rpcs].map(([rpc, method]) => pattern("POST", `/${name}/${rpc}`, { method, binding: "grpc", version })),
  ),
];

/**
 * Every operation that `path` can name. An interface may sit at any sub-path of its agent, so only the end counts.
 * `path` follows the agent, without its query or final slash.
 */
export function routesFor(verb: string, path: string, matching: "exact" | "lenient"): A2aRoute[] {
  if (path === "") return [];
  const routes = PATTERNS.filter((each) => each.verb === verb && each[matching].test(path)).map(({ route }) => route);
  // A literal `:subscribe` beats `{id}`.
  return routes.some(({ method }) => method === "SubscribeToTask")
    ? routes.filter(({ method }) => method !== "GetTask")
    : routes;
}

/** An rpc that the A2A service does not define, such as an extension's. */
export function unknownRpc(path: string): { readonly rpc: string; readonly version: A2aVersion } | undefined {
  const [service, rpc] = path.split("/").slice(-2);
  const version = A2A_GRPC_SERVICES.find(({ name }) => name === service)?.version;
  return version && rpc && /^\w+$/.test(rpc) ? { rpc, version } : undefined;
}
