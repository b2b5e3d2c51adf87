// What a reply or an event says about its tasks, in any version and binding.
import type { Excerpt } from "../../envelope/excerpt.js";
import { key } from "../../envelope/keys.js";
import { unreadableReply } from "../refusal.js";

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

export const ERROR_KEY = key("error", key("code"));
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

/** The id under any of these names. One that is too long, is no string, or has two values cannot be checked. */
function idIn(subject: Excerpt, names: readonly string[]): string | undefined {
  const values = names.flatMap((name) => subject.get(name) ?? []).map(({ value }) => value);
  // To ProtoJSON, null and an empty string are no value.
  const [id, ...others] = new Set(values.filter((value) => value !== null && value !== ""));
  if (values.includes(undefined) || others.length > 0) throw unreadableReply();
  if (id === undefined || typeof id === "string") return id;
  throw unreadableReply();
}

function factsOf(subject: Excerpt, isWrappedTask: boolean): Facts {
  // On a push config, `id` is the config's own.
  const isTask = isWrappedTask || subject.get("kind")?.value === "task" || subject.get("status")?.kind === "object";
  return {
    taskId: idIn(subject, ["taskId", "task_id"]) ?? (isTask ? idIn(subject, ["id"]) : undefined),
    contextId: idIn(subject, ["contextId", "context_id"]),
    state: stateOf(subject.get("status", "state")?.value),
  };
}

/** One entry for each object that names a task, a context or a state. A sound reply to a send has one. */
export function factsIn(root: Excerpt): Facts[] {
  const payloads = root.objects.flatMap((message) => [...(message.get("result")?.objects ?? []), message]);
  const facts = payloads.flatMap((payload) => [
    ...WRAPPERS.flatMap((name) => payload.get(name)?.objects.map((each) => factsOf(each, name === "task")) ?? []),
    factsOf(payload, false),
  ]);
  return facts.filter(({ taskId, contextId, state }) => taskId ?? contextId ?? state);
}
