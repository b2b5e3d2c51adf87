// `tasks/list`, cut down to the caller's own tasks. The official servers' cursor is a task's id, so callers get it sealed.

import { batchesOf } from "../../../base/batches.js";
import { arrayText, itemsOf, membersOf, objectText } from "../../../envelope/json-text.js";
import type { Member } from "../../../envelope/member.js";
import { LOOKUP_BATCH } from "../../../store/batched-reader.js";
import type { Store } from "../../../store/store.js";
import type { GateCall } from "../../call.js";
import type { Change, Refusal } from "../../decision.js";
import { openPage, sealPage } from "../../page-token.js";
import type { McpReader } from "../reader.js";
import type { CallerTasks } from "./caller-tasks.js";
import { FOREIGN_CURSOR, invalidParams } from "./refusals.js";

const readerOf = ({ name, principal }: GateCall): string => `mcp:${name} ${principal.key}`;

/** Puts the server's own cursor back into the request. With no store, lists are not filtered. */
export async function withServerCursor(
  mcp: McpReader,

  cursor: Member,
): Promise<Refusal | Change | undefined> {
  const { store } = mcp.call.services;
  const sealed = cursor.kind === "null" ? "" : cursor.string();
  if (!store || (sealed === "" && !cursor.ambiguous)) return undefined;
  const page = sealed && !cursor.ambiguous && (await openPage(store, readerOf(mcp.call), sealed));
  if (!page) return invalidParams(mcp, FOREIGN_CURSOR);
  return { kind: "change", body: cursor.replacedBy(JSON.stringify(page.token)) };
}

async function isShown(tasks: CallerTasks, task: ReadonlyMap<string, string>): Promise<boolean> {
  const id = task.get("taskId");
  const origin = id?.startsWith('"') ? await tasks.originOf(JSON.parse(id)) : undefined;
  return origin !== undefined && !tasks.refusalFor(origin);
}

async function ownOf(tasks: CallerTasks, all: readonly string[]): Promise<string[]> {
  const own: string[] = [];
  for (const unread of batchesOf(all, LOOKUP_BATCH)) {
    const batch = unread.map(membersOf);
    const shown = await Promise.all(batch.map((task) => isShown(tasks, task)));
    // Written from its members, a task has only the id that was checked, even if the server wrote two.
    own.push(...batch.filter((_, index) => shown[index]).map(objectText));
  }
  return own;
}

/** An extension's result may have a list that is called `tasks` too. */
export function mayNameTasks(message: string): boolean {
  const result = membersOf(membersOf(message).get("result") ?? "");
  const items = itemsOf(result.get("tasks") ?? "");
  return items.length === 0 ? result.has("nextCursor") : items.some((item) => membersOf(item).has("taskId"));
}

/** The result is built anew, so that a field which is unknown here cannot give a task away. */
export async function ownList(tasks: CallerTasks, store: Store, message: string): Promise<string> {
  const members = membersOf(message);
  const result = membersOf(members.get("result") ?? "");
  const cursor = result.get("nextCursor") ?? "";
  const token: string = cursor.startsWith('"') ? JSON.parse(cursor) : "";
  const sealed = token && (await sealPage(store, readerOf(tasks.now), { token, seen: 0 }));
  const page = objectText([
    ["resultType", result.get("resultType")],
    ["tasks", arrayText(await ownOf(tasks, itemsOf(result.get("tasks") ?? "")))],
    ["nextCursor", sealed ? JSON.stringify(sealed) : undefined],
  ]);
  return `{"jsonrpc":"2.0","id":${members.get("id") ?? "null"},"result":${page}}`;
}
