// What a message from an MCP server says about the call that it answers.
import type { Excerpt } from "../envelope/excerpt.js";
import { type Key, key } from "../envelope/keys.js";
import { LIST_KEYS } from "./lists.js";
import { RELATED_TASK } from "./task-names.js";

const inObject = (name: string, ...inside: Key[]): Key => ({ ...key(name, ...inside), isOnlyInObject: true });
const noted = (name: string): Key => ({ ...key(name), isOnlyNoted: true });

const LISTS = Object.values(LIST_KEYS).map((name): Key => ({ ...noted(name), isLoose: true }));

/** `public` would let a shared cache give the result to any caller. */
const PRIVATE_SCOPE: Key = { ...key("cacheScope"), isLoose: true, replace: () => '"private"' };

const TASK_ID = key("taskId");
const RELATED = inObject("_meta", inObject(RELATED_TASK, TASK_ID));
const TASK_KEYS = [TASK_ID, inObject("task", TASK_ID), RELATED, noted("tasks"), noted("content")];

/** The keys that tell a reply from a request, and its outcome. `fields` are keys of a tool's `structuredContent`. */
export function replyKeys(fields: readonly Key[], watchesLists: boolean, makesPrivate = false): Key {
  const content = fields.length > 0 ? [inObject("structuredContent", ...fields)] : [];
  const result = key(
    "result",
    key("resultType"),
    key("isError"),
    ...TASK_KEYS,
    ...(watchesLists ? LISTS : []),
    ...(makesPrivate ? [PRIVATE_SCOPE] : []),
    ...content,
  );
  return key("", key("id"), key("method"), key("error", key("code")), inObject("params", TASK_ID, RELATED), {
    ...result,
    isLoose: watchesLists || makesPrivate,
  });
}

/** Undefined if `message` has neither a result nor an error. */
export function outcomeOf(message: Excerpt): string | undefined {
  if (message.get("error")?.kind === "object") return "rpc_error";
  const result = message.get("result");
  if (result?.kind !== "object") return undefined;
  if (result.get("resultType")?.value === "input_required") return "input_required";
  if (result.get("resultType")?.value === "task" || result.get("task", "taskId")) return "task";
  return result.get("isError")?.value === true ? "tool_error" : "ok";
}

/** A tool's own result has `content`, and the tool may have put anything beside it. The official server adds it to a new task too. */
function taskResultOf(message: Excerpt): Excerpt | undefined {
  const result = message.get("result");
  return result?.get("content") && result.get("resultType")?.value !== "task" ? undefined : result;
}

/** The task that this message begins: as the tasks extension says that, or else as MCP 2025-11-25 does. */
export function newTaskIdOf(message: Excerpt): string | undefined {
  const result = taskResultOf(message);
  const id = (result?.get("resultType")?.value === "task" ? result : result?.get("task"))?.get("taskId")?.value;
  return typeof id === "string" ? id : undefined;
}

export function isTaskList(message: Excerpt): boolean {
  return taskResultOf(message)?.get("tasks")?.kind === "array";
}

/** The server's tasks that this message is about. The `taskId` of a request to the client names one of the client's. */
export function tasksNamedBy(message: Excerpt): string[] {
  const result = taskResultOf(message);
  const ids = [
    result?.get("taskId"),
    result?.get("task", "taskId"),
    message.get("id") ? undefined : message.get("params", "taskId"),
    (message.get("params") ?? message.get("result"))?.get("_meta", RELATED_TASK, "taskId"),
  ];
  return ids.map((id) => id?.value).filter((id) => typeof id === "string");
}
