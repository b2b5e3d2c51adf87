// Every id that a backend might take from a request: in any version, binding, spelling or letter case.
import { unescape as percentDecode } from "node:querystring";
import { foldCase } from "../../base/fold-case.js";
import { type Key, key } from "../../envelope/keys.js";
import type { Member } from "../../envelope/member.js";
import { scan } from "../../envelope/scan.js";
import { finishInTurns } from "../../envelope/steps.js";
import { readingsOf } from "../../routing/path-readings.js";
import { stop } from "../refusal.js";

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

const notText = (): Error => stop("invalid_request", "An id must be a string, and a message or a config an object.");
const ambiguous = (): Error => stop("ambiguous_body", "An id appears twice, or with two values. Send it once.");

export class RequestIds {
  /** The JSON-RPC method as it was spelt. */
  spelling: string | undefined;
  references: string[] = [];
  /** Where the page token is in the body. */
  readonly pageTokenMembers: Member[] = [];
  private readonly found = new Map<Role, string>();

  /** `idIsTask`: whether a bare `id` names the task, under the v1.0 name of the operation. */
  constructor(private readonly idIsTask: boolean) {}

  get(role: "task" | "context" | "message" | "pageToken"): string | undefined {
    return this.found.get(role);
  }

  get tasks(): string[] {
    return [...new Set([this.get("task") ?? [], this.references].flat())];
  }

  /** `path` follows the agent. The label stage made sure of the operation, and this does so of the id. */
  readPath(path: string): void {
    const id = percentDecode(ID_IN_PATH.exec(path)?.[1] ?? "");
    const isDoubtful = (reading: string): boolean => {
      const other = ID_IN_PATH.exec(reading)?.[1] ?? id;
      return reading.split(/\/tasks?(?=\/)/i).length > 2 || (other !== id && percentDecode(other) !== id);
    };
    if (readingsOf(path).some(isDoubtful)) {
      throw stop(
        "ambiguous_path",
        "Servers could disagree on which task this path names. Escape the id, or use JSON-RPC.",
      );
    }
    this.add("task", id);
  }

  readQuery(query: string): void {
    const seen = new Set<string>();
    for (const [name, value] of new URLSearchParams(query.replaceAll(";", "&"))) {
      const role = roleOfParameter(name);
      if (!role) continue;
      // Express reads `taskId[]` as a list.
      if (name.includes("[")) throw notText();
      if (seen.has(name)) throw ambiguous();
      // Some servers split a query at a semicolon, and others take it into the value.
      if (query.includes(";")) throw stop("ambiguous_path", "Servers disagree on ';' in a query. Write it as %3B.");
      seen.add(name);
      this.add(role, value);
    }
  }

  async readBody(body: Uint8Array, isRpc: boolean): Promise<void> {
    if (body.length === 0) return;
    const { root, fault } = await finishInTurns(scan(body, isRpc ? RPC_KEYS : REST_KEYS));
    if (fault) throw stop("invalid_request", "The body must be one JSON object.");
    this.spelling = root.get("method")?.string();
    const params = isRpc ? root.get("params") : root;
    if (params) this.readMember(params, undefined);
  }

  private readMember(member: Member, role: Role | undefined): void {
    if (member.repeated) throw ambiguous();
    if (member.kind === "null") return;
    if (role === undefined) {
      if (member.kind !== "object") throw notText();
      for (const inner of member.inside) this.readMember(inner, ROLES.get(inner.key.name));
      return;
    }
    if (member.byteLength > MAX_FIELD_BYTES)
      throw stop("too_large", `An id is over ${MAX_FIELD_BYTES} bytes. Shorten it.`);
    if (role === "pageToken") this.pageTokenMembers.push(member);
    const value: unknown = JSON.parse(member.json());
    for (const each of role === "references" && Array.isArray(value) ? value : [value]) {
      if (typeof each !== "string") throw notText();
      this.add(role, each);
    }
  }

  /** To ProtoJSON an empty string is no value. */
  private add(role: Role, value: string): void {
    if (value === "") return;
    if (role === "id") {
      // Under the older names `id` is always the task's.
      if (this.idIsTask || this.spelling?.includes("/")) this.add("task", value);
    } else if (role === "resource") {
      const named = [...value.matchAll(/tasks\/([^/]*)/g)].map(([, id = ""]) => id);
      for (const id of named.length > 0 ? named : [value]) this.add("task", id);
    } else if (role === "references") {
      if (this.references.push(value) > MAX_REFERENCES)
        throw stop("too_large", `Refer to at most ${MAX_REFERENCES} tasks.`);
    } else {
      if ((this.found.get(role) ?? value) !== value) throw ambiguous();
      this.found.set(role, value);
    }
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
