// What a `subscriptions/listen` request asks to hear of.
import { entriesOf } from "../envelope/json-text.js";
import { key } from "../envelope/keys.js";
import { looseKey } from "../envelope/loose-key.js";
import { scan } from "../envelope/scan.js";
import { finishInTurns } from "../envelope/sliced.js";

export interface Listen {
  readonly toolsListChanged: boolean;
  readonly promptsListChanged: boolean;
  /** It asks for more than list changes and tasks: for resources, or for something that is unknown here. */
  readonly subscribes: boolean;
  /** Under every spelling that some server may read. */
  readonly taskIds: readonly string[];
}

const MAX_FILTER_KEYS = 100;
const FILTER = key("", key("params", key("notifications")));
const LIST_CHANGES: ReadonlySet<string> = new Set(["toolslistchanged", "promptslistchanged", "resourceslistchanged"]);
const ASKS_NOTHING = /^(null|false|\[\s*\])$/;

/** Some Python models also take a field's own name, such as `task_ids`. */
const fieldOf = (name: string): string => looseKey(name).replaceAll("_", "");

/** Undefined if `params.notifications` is there and is not one object, or its task ids are not a list of strings. */
export async function listenOf(body: Uint8Array): Promise<Listen | undefined> {
  const params = (await finishInTurns(scan(body, FILTER))).root.get("params");
  const filter = params?.get("notifications");
  if ([params, filter].some((each) => each && (each.kind !== "object" || each.ambiguous))) return undefined;
  const entries = entriesOf(filter?.json() ?? "", MAX_FILTER_KEYS + 1);
  const asked = entries.filter(([, json]) => !ASKS_NOTHING.test(json));
  const ofTasks = asked.filter(([name]) => fieldOf(name) === "taskids").map(([, json]) => json);
  if (entries.length > MAX_FILTER_KEYS || !ofTasks.every((json) => json.startsWith("["))) return undefined;
  const taskIds: unknown[] = ofTasks.flatMap((json) => JSON.parse(json));
  if (!taskIds.every((id) => typeof id === "string")) return undefined;
  const wants = (flag: string): boolean => asked.some(([name, json]) => name === flag && json === "true");
  return {
    toolsListChanged: wants("toolsListChanged"),
    promptsListChanged: wants("promptsListChanged"),
    subscribes: asked.some(([name]) => fieldOf(name) !== "taskids" && !LIST_CHANGES.has(fieldOf(name))),
    taskIds,
  };
}
