// What a reply or an event says about its task, in any version and binding.
import { at, isObject } from "../../envelope/parsed.js";

const WRAPPERS = [
  "task",
  "statusUpdate",
  "status_update",
  "update",
  "artifactUpdate",
  "artifact_update",
  "message",
  "msg",
];

/** The objects that hold those facts. Artifacts and history are not among them. */
export const FACT_KEYS: ReadonlySet<string> = new Set([...WRAPPERS, "result", "error", "status"]);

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
  if (value === undefined || value === null) return undefined;
  const spelt = String(value)
    .toUpperCase()
    .replace("TASK_STATE_", "")
    .replace("-", "_")
    .replace("CANCELLED", "CANCELED");
  return `TASK_STATE_${STATES.find((state, number) => state === spelt || number === value) ?? STATES[0]}`;
}

/** `payload` is a JSON-RPC `result`, or a REST body. */
export function factsOf(payload: unknown): Facts {
  const wrapper = WRAPPERS.find((name) => isObject(at(payload, name)));
  const inner = wrapper ? at(payload, wrapper) : payload;
  const text = (...names: string[]): string | undefined =>
    names.map((name) => at(inner, name)).find((value): value is string => typeof value === "string" && value !== "");
  // On a push config, `id` is the config's own.
  const isTask = wrapper === "task" || at(inner, "kind") === "task" || isObject(at(inner, "status"));
  return {
    taskId: text("taskId", "task_id", ...(isTask ? ["id"] : [])),
    contextId: text("contextId", "context_id"),
    state: stateOf(at(inner, "status", "state")),
  };
}
