// How a server's tools differ from its lock.
import {
  AUDIENCES,
  type Audience,
  formFor,
  type LockedServer,
  type Tools,
  type ToolsByEra,
  toolNames,
} from "../config/lock.js";
import { isObject } from "../envelope/parsed.js";
import {
  FIRST_MODERN_VERSION,
  isSameJson,
  isSameTool,
  normalForm,
  type ToolDefinition,
  withoutAddedUi,
} from "../mcp/tool-definition.js";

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

function fieldFor(field: string, { isModern, hasApps }: Audience): string {
  const notes = [isModern && `in MCP ${FIRST_MODERN_VERSION}`, hasApps && "with MCP Apps"].filter(Boolean);
  return notes.length > 0 ? `${field} (${notes.join(", ")})` : field;
}

/** A change that several kinds of client get is shown for the first. */
function changesTo(tool: string, was: LockedServer, now: LockedServer): FieldChange[] {
  const changes = new Map<string, FieldChange>();
  for (const audience of AUDIENCES) {
    const before = formFor(was, audience, tool);
    const after = formFor(now, audience, tool);
    const checked = before && after && audience.hasApps && !was.apps ? withoutAddedUi(after, before) : after;
    const [one, other] = [before, checked].map((form) => normalForm(form ?? { name: tool }));
    for (const change of fieldChanges(one, other, [])) {
      const key = JSON.stringify(change);
      if (!changes.has(key)) changes.set(key, { ...change, field: fieldFor(change.field, audience) });
    }
  }
  return [...changes.values()];
}

/** What the gate would take for drift, and the tools that are gone. */
export function toolChanges(locked: LockedServer | undefined, listed: LockedServer): ToolChange[] {
  const was = locked ?? NO_TOOLS;
  const before = toolNames(was);
  const after = toolNames(listed);
  return [...new Set([...before, ...after])].sort().flatMap((tool): ToolChange[] => {
    if (!after.has(tool)) return [{ tool, kind: "removed", fields: [] }];
    const fields = changesTo(tool, was, listed);
    if (!before.has(tool)) return [{ tool, kind: "new", fields }];
    return fields.length > 0 ? [{ tool, kind: "changed", fields }] : [];
  });
}

/** All that would enter the lock, which includes a `_meta.ui` that it has had no say on. */
export function changesToAccept(locked: LockedServer | undefined, listed: LockedServer): ToolChange[] {
  return toolChanges(locked && { ...locked, apps: locked.apps ?? NO_TOOLS }, listed);
}

/** `listed`, with the locked text of each tool that says the same, so that the lock's own diff shows only changes. */
export function keepingText(locked: LockedServer | undefined, listed: LockedServer): LockedServer {
  function tools(was: Tools | undefined, now: Tools): Tools {
    const kept = (name: string, tool: ToolDefinition): ToolDefinition =>
      isSameTool(was?.get(name), tool) ? (was?.get(name) ?? tool) : tool;
    return new Map([...now].map(([name, tool]) => [name, kept(name, tool)]));
  }
  const eras = (was: ToolsByEra | undefined, now: ToolsByEra): ToolsByEra => ({
    tools: tools(was?.tools, now.tools),
    modern: tools(was?.modern, now.modern),
  });
  return { ...eras(locked, listed), apps: listed.apps && eras(locked?.apps, listed.apps) };
}
