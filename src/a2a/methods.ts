interface Operation {
  readonly access: "read" | "write";
  /** Whether it can start a task, makes no sense without the id of one, or is about no single task. */
  readonly task: "starts" | "needs" | "none";
  /** JSON-RPC names before v1.0. */
  readonly olderMethods: readonly string[];
  /** rpc names in the `a2a.v1` gRPC package that differ from the v1.0 name. */
  readonly olderRpcs?: readonly string[];
}

const OPERATIONS = {
  SendMessage: { access: "write", task: "starts", olderMethods: ["message/send", "tasks/send"] },
  SendStreamingMessage: { access: "write", task: "starts", olderMethods: ["message/stream", "tasks/sendSubscribe"] },
  GetTask: { access: "read", task: "needs", olderMethods: ["tasks/get"] },
  // v0.3 names `tasks/list` without binding it to JSON-RPC. A server that answers it lists tasks.
  ListTasks: { access: "read", task: "none", olderMethods: ["tasks/list"], olderRpcs: ["ListTask"] },
  CancelTask: { access: "write", task: "needs", olderMethods: ["tasks/cancel"] },
  SubscribeToTask: {
    access: "read",
    task: "needs",
    olderMethods: ["tasks/resubscribe"],
    olderRpcs: ["TaskSubscription"],
  },
  CreateTaskPushNotificationConfig: {
    access: "write",
    task: "needs",
    olderMethods: ["tasks/pushNotificationConfig/set", "tasks/pushNotification/set"],
    olderRpcs: ["CreateTaskPushNotification"],
  },
  GetTaskPushNotificationConfig: {
    access: "read",
    task: "needs",
    olderMethods: ["tasks/pushNotificationConfig/get", "tasks/pushNotification/get"],
    olderRpcs: ["GetTaskPushNotification"],
  },
  ListTaskPushNotificationConfigs: {
    access: "read",
    task: "needs",
    olderMethods: ["tasks/pushNotificationConfig/list"],
    olderRpcs: ["ListTaskPushNotificationConfig", "ListTaskPushNotification"],
  },
  DeleteTaskPushNotificationConfig: {
    access: "write",
    task: "needs",
    olderMethods: ["tasks/pushNotificationConfig/delete"],
  },
  GetExtendedAgentCard: {
    access: "read",
    task: "none",
    olderMethods: ["agent/getAuthenticatedExtendedCard"],
    olderRpcs: ["GetAgentCard"],
  },
} as const satisfies Record<string, Operation>;

export type A2aOperation = keyof typeof OPERATIONS;
export type A2aVersion = "1.0" | "0.3" | "other";

const operations = Object.entries(OPERATIONS) as [A2aOperation, Operation][];

export const A2A_OPERATIONS: readonly A2aOperation[] = operations.map(([name]) => name);

function bySpelling(older: (operation: Operation) => readonly string[]): ReadonlyMap<string, A2aOperation> {
  return new Map(operations.flatMap(([name, operation]) => [name, ...older(operation)].map((each) => [each, name])));
}

export const A2A_JSONRPC_METHODS = bySpelling((operation) => operation.olderMethods);

export interface GrpcService {
  readonly name: string;
  readonly version: A2aVersion;
  readonly rpcs: ReadonlyMap<string, A2aOperation>;
}

export const A2A_GRPC_SERVICES: readonly GrpcService[] = [
  { name: "lf.a2a.v1.A2AService", version: "1.0", rpcs: bySpelling(() => []) },
  // Despite the "v1". The v1.0 release candidates kept this package, so their names count here too.
  { name: "a2a.v1.A2AService", version: "0.3", rpcs: bySpelling((operation) => operation.olderRpcs ?? []) },
];

/** Method labels that come from the HTTP request, never from a body. */
export const A2A_RESERVED_METHODS: readonly string[] = ["GetAgentCard", "none", "other"];

export const A2A_READS: ReadonlySet<string> = new Set([
  ...operations.filter(([, operation]) => operation.access === "read").map(([name]) => name),
  "GetAgentCard",
  "none",
]);

function versionInQuery(path: string): string | undefined {
  const start = path.indexOf("?");
  if (start < 0) return undefined;
  const given = [...new URLSearchParams(path.slice(start))].filter(([name]) => name.toLowerCase() === "a2a-version");
  // As a repeated header would read, which is no version.
  return given.map(([, value]) => value).join();
}

/** The header wins over the query. `path` includes the query. */
export function statedVersion(header: string | undefined, path: string): string {
  return header || versionInQuery(path) || "0.3";
}

/** A patch number makes no difference to the protocol. */
export function a2aVersion(stated: string): A2aVersion {
  const version = /^(\d\.\d)(\.\d+)?$/.exec(stated)?.[1];
  return version === "1.0" || version === "0.3" ? version : "other";
}

/** The operations whose reply is an event stream. */
export const A2A_STREAMS: readonly A2aOperation[] = ["SendStreamingMessage", "SubscribeToTask"];

function namesWith(task: Operation["task"]): ReadonlySet<string> {
  return new Set(operations.filter(([, operation]) => operation.task === task).map(([name]) => name));
}

/** The operations that can start a task. */
export const A2A_SENDS = namesWith("starts");
const ABOUT_NO_TASK = namesWith("none");

/** A method that is not in the table needs a task, so that it cannot slip past the check of the task's owner. */
export function needsTask(operation: string): boolean {
  return !A2A_SENDS.has(operation) && !ABOUT_NO_TASK.has(operation);
}
