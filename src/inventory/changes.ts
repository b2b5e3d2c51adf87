// How a server's tools differ from its lock.
import type { LockedServer } from "../config/lock.js";
import { isObject } from "../envelope/parsed.js";
import { FIRST_MODERN_VERSION, isSameJson } from "../mcp/tool-definition.js";
import { formsByName } from "./entry.js";

/** A value that is missing on one side is undefined there. */
export interface FieldChange {
  readonly field: string;
  readonly was: unknown;
  readonly now: unknown;
}

export interface ToolChange {
  readonly tool: string;
  readonly kind: "new" | "changed" | "removed";
  readonly fields: readonly FieldChange[];
}

const NO_TOOLS: LockedServer = { tools: new Map(), modern: new Map() };

function fieldChanges(was: unknown, now: unknown, path: readonly string[]): FieldChange[] {
  if (!isObject(was) || !isObject(now)) return isSameJson(was, now) ? [] : [{ field: path.join("."), was, now }];
  const own = (object: Record<string, unknown>, key: string): unknown =>
    Object.hasOwn(object, key) ? object[key] : undefined;
  const keys = [...new Set([...Object.keys(was), ...Object.keys(now)])];
  return keys.flatMap((key) => fieldChanges(own(was, key), own(now, key), [...path, key]));
}

function changesTo(tool: string, was: LockedServer, now: LockedServer): FieldChange[] {
  const usual = ({ tools }: LockedServer): unknown => tools.get(tool) ?? { name: tool };
  const modern = (server: LockedServer): unknown => server.modern.get(tool) ?? usual(server);
  const changes = fieldChanges(usual(was), usual(now), []);
  const known = new Set(changes.map((change) => JSON.stringify(change)));
  const onlyModern = fieldChanges(modern(was), modern(now), []).filter((change) => !known.has(JSON.stringify(change)));
  return [
    ...changes,
    ...onlyModern.map((change) => ({ ...change, field: `${change.field} (in MCP ${FIRST_MODERN_VERSION})` })),
  ];
}

export function toolChanges(locked: LockedServer | undefined, listed: LockedServer): ToolChange[] {
  const was = locked ?? NO_TOOLS;
  const before = formsByName(was);
  const after = formsByName(listed);
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((tool): ToolChange[] => {
    if (!after.has(tool)) return [{ tool, kind: "removed", fields: [] }];
    const fields = changesTo(tool, was, listed);
    if (!before.has(tool)) return [{ tool, kind: "new", fields }];
    return fields.length > 0 ? [{ tool, kind: "changed", fields }] : [];
  });
}
