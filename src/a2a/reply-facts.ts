// What a reply or an event says about its tasks, in any version and binding.
import type { Excerpt } from "../envelope/excerpt.js";
import { key } from "../envelope/keys.js";

/** The members of a payload that hold a task, or something that belongs to one. */
const WRAPPERS = [
  "task",
  "statusUpdate",
  "status_update",
  "update",
  "artifactUpdate",
  "artifact_update",
  "message",
  "msg",
  "configs",
];

const FACT_KEYS = [
  ...["id", "kind", "taskId", "task_id", "contextId", "context_id"].map((name) => key(name)),
  key("status", key("state")),
];
const PAYLOAD_KEYS = [...FACT_KEYS, ...WRAPPERS.map((name) => key(name, ...FACT_KEYS))];

const ERROR_KEY = key("error", key("code"));
export const ERROR_KEYS = key("", ERROR_KEY);
/** Artifacts and history are not among them. Both bindings' forms are read, whichever the request had. */
export const REPLY_KEYS = key("", ERROR_KEY, key("result", ...PAYLOAD_KEYS), ...PAYLOAD_KEYS);

/** By their numbers in the proto. */
const STATES = [
  "UNSPECIFIED",
  "SUBMITTED",
  "WORKING",
  "COMPLETED",
  "FAILED",
  "CANCELED",
  "INPUT_REQUIRED",
  "REJECTED",
  "AUTH_REQUIRED",
];

export interface Facts {
  readonly taskId: string | undefined;
  readonly contextId: string | undefined;
  /** As v1.0 spells it. */
  readonly state: string | undefined;
}

function stateOf(value: unknown): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const spelt = String(value)
    .toUpperCase()
    .replace("TASK_STATE_", "")
    .replace("-", "_")
    .replace("CANCELLED", "CANCELED");
  return `TASK_STATE_${STATES.find((state, number) => state === spelt || number === value) ?? STATES[0]}`;
}

/** The values under these names. To ProtoJSON, null and an empty string are no value. */
function valuesIn(subject: Excerpt, ...names: string[]): unknown[] {
  const values = names.flatMap((name) => subject.get(name) ?? []).map(({ value }) => value);
  return [...new Set(values)].filter((value) => value !== null && value !== "");
}

/** False for an id that is too long to have been kept, is no string, or has two values. */
function isOneId(values: readonly unknown[]): values is readonly [string?] {
  return values.length <= 1 && values.every((value) => typeof value === "string");
}

function factsOf(subject: Excerpt, isWrappedTask: boolean): Facts | undefined {
  // On a push config, `id` is the config's own.
  const isTask = isWrappedTask || subject.get("kind")?.value === "task" || subject.get("status")?.kind === "object";
  const named = valuesIn(subject, "taskId", "task_id");
  const tasks = named.length === 0 && isTask ? valuesIn(subject, "id") : named;
  const contexts = valuesIn(subject, "contextId", "context_id");
  if (!isOneId(tasks) || !isOneId(contexts)) return undefined;
  return { taskId: tasks[0], contextId: contexts[0], state: stateOf(subject.get("status", "state")?.value) };
}

/**
 * One entry for each object that names a task, a context or a state. A sound reply to a send has one. Undefined if an
 * id cannot be read.
 */
export function factsIn(root: Excerpt): Facts[] | undefined {
  const payloads = root.objects.flatMap((message) => [...(message.get("result")?.objects ?? []), message]);
  const all = payloads.flatMap((payload) => [
    ...WRAPPERS.flatMap((name) => payload.get(name)?.objects.map((each) => factsOf(each, name === "task")) ?? []),
    factsOf(payload, false),
  ]);
  if (!all.every((facts) => facts !== undefined)) return undefined;
  return all.filter(({ taskId, contextId, state }) => taskId ?? contextId ?? state);
}
