// What a message from an MCP server says about the call that it answers.
import type { Excerpt } from "../envelope/excerpt.js";
import { type Key, key } from "../envelope/keys.js";
import { LIST_KEYS } from "./lists.js";

const LISTS = Object.values(LIST_KEYS).map((name): Key => ({ ...key(name), isLoose: true, isOnlyNoted: true }));

/** `public` would let a shared cache give the result to any caller. */
const PRIVATE_SCOPE: Key = { ...key("cacheScope"), isLoose: true, replacement: Buffer.from('"private"') };

const TASK_KEYS = [key("taskId"), { ...key("task", key("taskId")), isOnlyInObject: true }];

/** The keys that tell a reply from a request, and its outcome. `fields` are keys of a tool's `structuredContent`. */
export function replyKeys(fields: readonly Key[], watchesLists: boolean, makesPrivate = false): Key {
  const content = fields.length > 0 ? [{ ...key("structuredContent", ...fields), isOnlyInObject: true }] : [];
  const result = key(
    "result",
    key("resultType"),
    key("isError"),
    ...TASK_KEYS,
    ...(watchesLists ? LISTS : []),
    ...(makesPrivate ? [PRIVATE_SCOPE] : []),
    ...content,
  );
  return key("", key("id"), key("method"), key("error", key("code")), {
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

/** Of a reply whose outcome is `task`. The tasks extension has it in the first place, and MCP 2025-11-25 in the second. */
export function taskIdOf(message: Excerpt): unknown {
  return (message.get("result", "taskId") ?? message.get("result", "task", "taskId"))?.value;
}
