// waybill.lock: the definition of each tool, as a person has accepted it.
import { existsSync } from "node:fs";
import { Document, parse, Scalar, visit, YAMLError } from "yaml";
import * as z from "zod";
import { InputError, messageOf } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import { isObject } from "../envelope/parsed.js";
import { withSortedKeys } from "../mcp/schema-order.js";
import type { ToolDefinition } from "../mcp/tool-definition.js";
import { type Section, sectionsOf } from "./lock-sections.js";

export const LOCK_FILE = "waybill.lock";

/** By name. */
export type Tools = ReadonlyMap<string, ToolDefinition>;

export interface ToolsByEra {
  readonly tools: Tools;
  /** The tools that a client of MCP 2026-07-28 or later is told of in other words, or alone. */
  readonly modern: Tools;
}

export interface LockedServer extends ToolsByEra {
  /**
   * Likewise for clients with MCP Apps. Missing if the server was never asked as such a client, and then the lock has
   * no say on a `_meta.ui` that only they get.
   */
  readonly apps?: ToolsByEra | undefined;
}

/** A kind of client. A server may describe its tools to each in other words. */
export interface Audience {
  readonly isModern: boolean;
  readonly hasApps: boolean;
}

/** Each has only what differs from those before it. */
export const AUDIENCES: readonly Audience[] = [false, true].flatMap((hasApps) =>
  [false, true].map((isModern) => ({ isModern, hasApps })),
);

/** By the server's name. The gate checks only the servers that are here. */
export type Lock = ReadonlyMap<string, LockedServer>;

/** The lock in force, which follows its file. */
export interface LockSource {
  readonly current: Lock;
  onChange(listener: () => void): void;
}

function listsOf(server: LockedServer | undefined): Tools[] {
  return [server, server?.apps].flatMap((each) => (each ? [each.tools, each.modern] : []));
}

export function toolNames(server: LockedServer | undefined): Set<string> {
  return new Set(listsOf(server).flatMap((tools) => [...tools.keys()]));
}

/** The forms in which the server lists this tool. None if the lock lacks it. */
export function formsOf(server: LockedServer | undefined, tool: string): ToolDefinition[] {
  return listsOf(server).flatMap((each) => each.get(tool) ?? []);
}

/** The form that one kind of client gets. */
export function formFor(
  server: LockedServer,
  { isModern, hasApps }: Audience,
  tool: string,
): ToolDefinition | undefined {
  const apps = hasApps ? server.apps : undefined;
  const modern = isModern ? (apps?.modern.get(tool) ?? server.modern.get(tool)) : undefined;
  return modern ?? apps?.tools.get(tool) ?? server.tools.get(tool);
}

export const toolDefinition = z.custom<ToolDefinition>(
  (value) => isObject(value) && typeof value.name === "string",
  "a tool needs a name",
);

export const byName = (tools: readonly ToolDefinition[]): Tools => new Map(tools.map((tool) => [tool.name, tool]));

const toolList = z.array(toolDefinition).transform(byName);
const appsSchema = z.object({ tools: toolList.prefault([]), modern: toolList.prefault([]) });
const lockSchema = z.object({
  format: z.literal(1, "this Waybill reads format 1 only"),
  servers: z.record(
    z.string(),
    z.object({ tools: toolList, modern: toolList.prefault([]), apps: appsSchema.optional() }),
  ),
  complete: z.literal(true, "the file is cut short"),
});

function causeOf(error: unknown, { linesLeftOut }: Section): string {
  if (error instanceof YAMLError) {
    return `${error.message.split(/ at line |\n/)[0]} at line ${(error.linePos?.[0].line ?? 1) + linesLeftOut}`;
  }
  const issue = error instanceof z.ZodError ? error.issues.at(-1) : undefined;
  return issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error);
}

/** One server at a time, so that a caller need not hold a large lock whole. It is a lock only if this ends well. */
export function* lockedServers(text: string, file: string): Generator<[string, LockedServer]> {
  const names = new Set<string>();
  for (const section of sectionsOf(text)) {
    try {
      const { servers } = lockSchema.parse(parse(section.text, { logLevel: "error" }));
      for (const [name, server] of Object.entries(servers)) {
        if (names.has(name)) throw new Error(`servers.${name} is there twice`);
        names.add(name);
        yield [name, server];
      }
    } catch (error) {
      const cause = causeOf(error, section);
      throw new InputError(
        `${file}: not a lock file (${cause}); restore it, or delete it and run waybill tools update`,
      );
    }
  }
}

export function parseLock(text: string, file: string): Lock {
  return new Map(lockedServers(text, file));
}

/** With no file, no server is locked. */
export function readLock(file: string): Lock {
  return existsSync(file) ? parseLock(readText(file), file) : new Map();
}

const HEADER =
  " The tools that each MCP server had when it was last reviewed. The servers wrote this text.\n" +
  " Check it with `waybill tools diff`, and change it with `waybill tools update`.";

/** What a reviewer could not see, or a terminal would obey. */
const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

function escaped(character: string): string {
  const hex = Number(character.codePointAt(0)).toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

function sortedEntries<Value>(map: ReadonlyMap<string, Value>): [string, Value][] {
  return [...map].sort(([one], [other]) => (one < other ? -1 : 1));
}

/** Each line of a description has a line of its own, and all is sorted, so a diff shows only what has changed. */
export function lockText(lock: Lock): string {
  const listOf = (tools: Tools): unknown[] =>
    sortedEntries(tools).map(([name, tool]) => ({ name, ...Object(withSortedKeys(tool)) }));
  const ifAny = (tools: Tools): unknown[] | undefined => (tools.size > 0 ? listOf(tools) : undefined);
  const servers = sortedEntries(lock).map(([name, { tools, modern, apps }]) => [
    name,
    {
      tools: listOf(tools),
      modern: ifAny(modern),
      apps: apps && { tools: ifAny(apps.tools), modern: ifAny(apps.modern) },
    },
  ]);
  // `complete` is last, so that a file which is cut short is no lock.
  const contents = { format: 1, servers: Object.fromEntries(servers), complete: true };
  const document = new Document(contents, { aliasDuplicateObjects: false });
  document.commentBefore = HEADER;
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value !== "string") return;
      // Only double quotes can hold an escape.
      if (scalar.value.search(INVISIBLE) >= 0 || scalar.value.trim() === "") scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).replace(INVISIBLE, escaped);
}
