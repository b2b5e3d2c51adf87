// Every id that a backend might take from a request: in any version, binding, spelling or letter case.
import { unescape as percentDecode } from "node:querystring";
import { foldCase } from "../base/fold-case.js";
import type { Excerpt } from "../envelope/excerpt.js";
import { type Key, key } from "../envelope/keys.js";
import type { Member } from "../envelope/member.js";
import { scan } from "../envelope/scan.js";
import { finishInTurns } from "../envelope/sliced.js";
import type { Frame, FrameFault } from "./grpc/frame.js";

const MAX_FIELD_BYTES = 64 * 1024;
const MAX_REFERENCES = 100;

/** `id` is the task's in some operations and a push config's in others. `resource` is v0.3's `tasks/{id}/...`. */
type Role = "task" | "id" | "resource" | "context" | "references" | "message" | "pageToken";

/** ProtoJSON takes a field by its proto name as well. */
const spellings = (name: string): string[] => [
  ...new Set([name, name.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`)]),
];

const ROLES: ReadonlyMap<string, Role> = new Map(
  Object.entries({
    id: "id",
    taskId: "task",
    name: "resource",
    parent: "resource",
    contextId: "context",
    referenceTaskIds: "references",
    messageId: "message",
    pageToken: "pageToken",
  } as const).flatMap(([name, role]) => spellings(name).map((spelling) => [spelling, role])),
);

const NESTED_FIELDS = [...ROLES.keys()].filter((name) => name !== "id").map((name) => key(name));
const objects = (names: string[], ...inside: Key[]): Key[] =>
  names.flatMap(spellings).map((name) => key(name, ...NESTED_FIELDS, ...inside));
const PUSH_CONFIGS = objects(["taskPushNotificationConfig", "pushNotificationConfig", "pushNotification"]);
const PARAMS = [
  key("id"),
  ...NESTED_FIELDS,
  ...PUSH_CONFIGS,
  ...objects(["message", "request", "configuration", "config"], ...PUSH_CONFIGS),
];
const REST_KEYS = key("", ...PARAMS);
const RPC_KEYS = key("", key("method"), key("params", ...PARAMS));

const ID_IN_PATH = /\/tasks?\/([^/]+?)(?::cancel|:subscribe|\/pushNotificationConfigs(?:\/[^/]+)?)?\/?$/;

/** The operations in which a bare `id` names the task, under their v1.0 names. */
const ID_IS_TASK: ReadonlySet<string> = new Set([
  "GetTask",
  "CancelTask",
  "SubscribeToTask",
  "ListTaskPushNotificationConfigs",
]);
/** The whole of a name in v0.3's gRPC. Servers disagree on which part of any other is the task. */
const TASK_NAME = /^(?:tasks\/)?[^/]*$/;
const PUSH_CONFIG_NAME = /^tasks\/[^/]+\/pushNotificationConfigs(?:\/[^/]*)?$/;
const V01_METHOD = /^tasks\/(send|pushNotification\/)/;

/** Why it cannot be said which ids a backend would take from a request. */
export interface IdProblem {
  readonly reason: "invalid_request" | "ambiguous_body" | "ambiguous_path" | "too_large" | "unsupported_encoding";
  readonly message: string;
}

const PROBLEMS = {
  notJson: { reason: "invalid_request", message: "The body must be one JSON object." },
  notText: { reason: "invalid_request", message: "An id must be a string, and a message or a config an object." },
  repeated: { reason: "ambiguous_body", message: "An id appears twice, or with two values. Send it once." },
  doubtfulPath: {
    reason: "ambiguous_path",
    message: "Servers could disagree on which task this path names. Escape the id, or use JSON-RPC.",
  },
  semicolon: { reason: "ambiguous_path", message: "Servers disagree on ';' in a query. Write it as %3B." },
  tooLong: { reason: "too_large", message: `An id is over ${MAX_FIELD_BYTES} bytes. Shorten it.` },
  tooMany: { reason: "too_large", message: `Refer to at most ${MAX_REFERENCES} tasks.` },
  doubtfulName: {
    reason: "ambiguous_body",
    message:
      "Servers could disagree on which task this name means. Write tasks/ID, or for a push config its full name.",
  },
} as const satisfies Record<string, IdProblem>;

const FRAME_PROBLEMS: Readonly<Record<FrameFault, IdProblem>> = {
  malformed: {
    reason: "invalid_request",
    message: "The body must be one well-formed protobuf message, of the type that this method takes in this version.",
  },
  repeated: PROBLEMS.repeated,
  notText: { reason: "invalid_request", message: "An id must be UTF-8, with no byte order mark." },
  tooLong: PROBLEMS.tooLong,
  unknownEncoding: {
    reason: "unsupported_encoding",
    message: "Send the message uncompressed, or in gzip or deflate with that grpc-encoding.",
  },
  inflatesTooFar: { reason: "too_large", message: "The message is too large once it is decompressed. Send less." },
};

function firstProblem<Item>(items: Iterable<Item>, read: (item: Item) => IdProblem | undefined): IdProblem | undefined {
  for (const item of items) {
    const problem = read(item);
    if (problem) return problem;
  }
  return undefined;
}

/** Collects the ids of one request. Each `read` method stops at the first problem, and returns it. */
export class RequestIds {
  /** Where the page token is in the body. */
  readonly pageTokenMembers: Member[] = [];
  /** The JSON-RPC method as it was spelt. */
  private spelling = "";
  private readonly references: string[] = [];
  private readonly found = new Map<Role, string>();

  /** `operation` is the v1.0 name. */
  constructor(private readonly operation: string) {}

  get(role: "task" | "context" | "message" | "pageToken"): string | undefined {
    return this.found.get(role);
  }

  get tasks(): string[] {
    return [...new Set([this.get("task") ?? [], this.references].flat())];
  }

  /** In v0.1 the client chooses a task's id. */
  get isChosenByClient(): boolean {
    return V01_METHOD.test(this.spelling);
  }

  /** `path` follows the agent, and `readings` are the paths that a server might take it for. */
  readPath(path: string, readings: readonly string[]): IdProblem | undefined {
    const id = percentDecode(ID_IN_PATH.exec(path)?.[1] ?? "");
    const isDoubtful = (reading: string): boolean => {
      const other = ID_IN_PATH.exec(reading)?.[1] ?? id;
      return reading.split(/\/tasks?(?=\/)/i).length > 2 || (other !== id && percentDecode(other) !== id);
    };
    return readings.some(isDoubtful) ? PROBLEMS.doubtfulPath : this.add("task", id);
  }

  readQuery(query: string): IdProblem | undefined {
    const seen = new Set<string>();
    return firstProblem(new URLSearchParams(query.replaceAll(";", "&")), ([name, value]) => {
      const role = roleOfParameter(name);
      if (!role) return undefined;
      // Express reads `taskId[]` as a list.
      if (name.includes("[")) return PROBLEMS.notText;
      if (seen.has(name)) return PROBLEMS.repeated;
      // Some servers split a query at a semicolon, and others take it into the value.
      if (query.includes(";")) return PROBLEMS.semicolon;
      seen.add(name);
      return this.add(role, value);
    });
  }

  async readBody(body: Uint8Array, isRpc: boolean): Promise<IdProblem | undefined> {
    if (body.length === 0) return undefined;
    const { root, fault } = await finishInTurns(scan(body, isRpc ? RPC_KEYS : REST_KEYS));
    if (fault) return PROBLEMS.notJson;
    this.spelling = root.get("method")?.string() ?? "";
    const params = isRpc ? root.get("params") : root;
    return params && this.readMember(params, undefined);
  }

  /** `frame` has read nothing yet. */
  async readFrame(body: Uint8Array, frame: Frame): Promise<IdProblem | undefined> {
    const length = await frame.push(body);
    frame.close();
    const fault = frame.fault ?? (frame.isComplete && length === body.length ? undefined : "malformed");
    return fault ? FRAME_PROBLEMS[fault] : this.readFields(frame.root);
  }

  private readFields({ members }: Excerpt): IdProblem | undefined {
    return firstProblem(members, ([name, field]) => {
      const role = ROLES.get(name);
      if (role === undefined) return this.readFields(field);
      const values = (field.kind === "array" ? field.items : [field]).map(({ value }) => String(value));
      if (role === "resource" && !values.every((each) => this.isPlainName(each))) return PROBLEMS.doubtfulName;
      return firstProblem(values, (value) => this.add(role, value));
    });
  }

  private isPlainName(name: string): boolean {
    return TASK_NAME.test(name) || (PUSH_CONFIG_NAME.test(name) && !ID_IS_TASK.has(this.operation));
  }

  /** A member with no role is an object that holds ids. */
  private readMember(member: Member, role: Role | undefined): IdProblem | undefined {
    if (member.repeated) return PROBLEMS.repeated;
    if (member.kind === "null") return undefined;
    if (role === undefined) {
      if (member.kind !== "object") return PROBLEMS.notText;
      return firstProblem(member.inside, (inner) => this.readMember(inner, ROLES.get(inner.key.name)));
    }
    if (member.byteLength > MAX_FIELD_BYTES) return PROBLEMS.tooLong;
    if (role === "pageToken") this.pageTokenMembers.push(member);
    const value: unknown = JSON.parse(member.json());
    const values = role === "references" && Array.isArray(value) ? value : [value];
    return firstProblem(values, (each) => (typeof each === "string" ? this.add(role, each) : PROBLEMS.notText));
  }

  private add(role: Role, value: string): IdProblem | undefined {
    // To ProtoJSON an empty string is no value.
    if (value === "") return undefined;
    if (role === "id") {
      // Under the older names `id` is always the task's.
      return ID_IS_TASK.has(this.operation) || this.spelling.includes("/") ? this.add("task", value) : undefined;
    }
    if (role === "resource") {
      const named = [...value.matchAll(/tasks\/([^/]*)/g)].map(([, id = ""]) => id);
      return firstProblem(named.length > 0 ? named : [value], (id) => this.add("task", id));
    }
    if (role === "references") return this.references.push(value) > MAX_REFERENCES ? PROBLEMS.tooMany : undefined;
    if ((this.found.get(role) ?? value) !== value) return PROBLEMS.repeated;
    this.found.set(role, value);
    return undefined;
  }
}

const ROLES_BY_LOWER_CASE: ReadonlyMap<string, Role> = new Map(
  [...ROLES].map(([name, role]) => [name.toLowerCase(), role]),
);

/** gRPC gateways also fill nested fields from a query, as in `message.taskId`. */
export function roleOfParameter(name: string): Role | undefined {
  const words = foldCase(name).split(/[.[\]]/);
  return words.map((word) => ROLES_BY_LOWER_CASE.get(word)).find((role) => role !== undefined);
}
