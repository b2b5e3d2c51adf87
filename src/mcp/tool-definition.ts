// A tool as a server lists it, and when two listings say the same.
import { isObject } from "../envelope/parsed.js";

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

export function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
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
  return isSameJson(Object.fromEntries(expected), listed);
}

export function hintsReadOnly({ annotations }: ToolDefinition): boolean {
  return isObject(annotations) && annotations.readOnlyHint === true;
}
