// Where a message from a client can name a task, apart from the filter of `subscriptions/listen`.
import { type Key, key } from "../envelope/keys.js";
import type { Member } from "../envelope/member.js";

export const RELATED_TASK = "io.modelcontextprotocol/related-task";

// Some Python models also take a field's own name in place of its alias.
const ID_NAMES = ["taskId", "task_id"];
const META_NAMES = ["_meta", "meta"];

const ID_KEYS = ID_NAMES.map((name) => key(name));
export const TASK_KEYS_OF_RESULT: readonly Key[] = META_NAMES.map((name) => key(name, key(RELATED_TASK, ...ID_KEYS)));
export const TASK_KEYS_OF_PARAMS: readonly Key[] = [...ID_KEYS, key("task"), ...TASK_KEYS_OF_RESULT];

const membersOf = (parent: Member | undefined, names: readonly string[]): Member[] =>
  parent?.inside.filter(({ key }) => names.includes(key.name)) ?? [];

export interface TaskNames {
  /** The ids in `params` itself. */
  readonly direct: readonly Member[];
  /** The ids in the `_meta` of `params`, or of a response's result. */
  readonly related: readonly Member[];
  /** The request asks to be run as a task, as in MCP 2025-11-25. */
  readonly asksForTask: boolean;
}

/** `root` was scanned for the keys above. */
export function taskNamesIn(root: Member): TaskNames {
  const params = root.get("params");
  const metas = [...membersOf(params, META_NAMES), ...membersOf(root.get("result"), META_NAMES)];
  return {
    direct: membersOf(params, ID_NAMES),
    related: metas.flatMap((meta) => membersOf(meta.get(RELATED_TASK), ID_NAMES)),
    asksForTask: params?.get("task") !== undefined,
  };
}
