// A tool as a server lists it, and when two listings say the same.
import { isObject } from "../envelope/parsed.js";
import { inOneOrder, mapMembers, withSortedKeys } from "./schema-order.js";

export type ToolDefinition = Readonly<Record<string, unknown>> & { readonly name: string };

/** From this version on, MCP has no handshake. Servers often build their lists for it in other code. */
export const FIRST_MODERN_VERSION = "2026-07-28";

/** Whether a version of MCP has the field. A server may leave out what the client's version lacks. */
const HAS_FIELD: ReadonlyMap<string, (version: string) => boolean> = new Map([
  ["annotations", (version) => version >= "2025-03-26"],
  ["title", (version) => version >= "2025-06-18"],
  ["outputSchema", (version) => version >= "2025-06-18"],
  ["_meta", (version) => version >= "2025-06-18"],
  ["icons", (version) => version >= "2025-11-25"],
  ["execution", (version) => version === "2025-11-25"],
]);

/** Where a server tells a client with MCP Apps of a tool's user interface. The second is the older spelling. */
const UI_KEYS = ["ui", "ui/resourceUri"];

const ORDER_FREE: ReadonlyMap<string, (value: unknown) => unknown> = new Map([
  ["inputSchema", inOneOrder],
  ["outputSchema", inOneOrder],
]);

/** The same for two definitions that differ only in an order that means nothing. */
export function normalForm(tool: unknown): unknown {
  return mapMembers(withSortedKeys(tool), (value, field) => ORDER_FREE.get(field)?.(value) ?? value);
}

export function isSameTool(one: unknown, other: unknown): boolean {
  return isSameJson(normalForm(one), normalForm(other));
}

/** `listed`, as a client without MCP Apps would have got it if the server gives that client `plain`. */
export function withoutAddedUi<Tool extends Readonly<Record<string, unknown>>>(
  listed: Tool,
  plain: ToolDefinition,
): Tool {
  const { _meta: meta, ...rest } = listed;
  const added = UI_KEYS.filter((key) => key in Object(meta) && !(key in Object(plain._meta)));
  if (added.length === 0) return listed;
  const kept = Object.entries(Object(meta)).filter(([key]) => !added.includes(key));
  const hasMeta = kept.length > 0 || isObject(plain._meta);
  return Object.assign(
    Object(rest),
    hasMeta ? { _meta: Object.fromEntries(kept) } : "_meta" in plain && { _meta: null },
  );
}

/** The order of keys does not count. */
export function isSameJson(one: unknown, other: unknown): boolean {
  return JSON.stringify(withSortedKeys(one)) === JSON.stringify(withSortedKeys(other));
}

/** `version` is the client's label. A client that names none may speak the oldest. */
export function isListedAs(
  locked: ToolDefinition,
  listed: Readonly<Record<string, unknown>>,
  version: string,
): boolean {
  const spoken = /^\d/.test(version) ? version : "";
  const expected = Object.entries(locked).filter(
    ([field]) => field in listed || (HAS_FIELD.get(field)?.(spoken) ?? true),
  );
  return isSameTool(Object.fromEntries(expected), listed);
}

export function hintsReadOnly({ annotations }: ToolDefinition): boolean {
  return isObject(annotations) && annotations.readOnlyHint === true;
}
