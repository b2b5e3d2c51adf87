import { isUnder, withoutFinalSlash } from "../base/paths.js";
import type { Protocol } from "../contract/names.js";
import type { Access, NameSet, Target, Unlisted } from "./config.js";
import { resolveAgentDiscovery } from "./discovery.js";
import { type Ownership, resolveTool } from "./gate.js";
import type { TargetSettings } from "./schema.js";

interface Context {
  readonly protocol: Protocol;
  readonly prefix: string;
  readonly folder: string;
  /** Of an agent that does not say. */
  readonly ownership: Ownership;
  /** The lower-case paths at which each origin serves a target. */
  readonly backends: ReadonlyMap<string, readonly string[]>;
}

export function nameSet<Entry>(entries: [string, Entry][] | undefined, unlisted: Unlisted | undefined): NameSet<Entry> {
  return { listed: new Map(entries), unlisted: unlisted ?? (entries ? "other" : "pass") };
}

function resolveItems({ tools, prompts, unlisted }: TargetSettings): Pick<Target, "tool" | "prompt" | "toolRules"> {
  const all = (names: string[], access: Access): [string, Access][] => names.map((each) => [each, access]);
  const entries = Array.isArray(tools) ? all(tools, "write") : tools && Object.entries(tools);
  return {
    tool: nameSet(
      entries?.map(([name, tool]) => [name, typeof tool === "string" ? tool : tool.access]),
      unlisted,
    ),
    prompt: nameSet(prompts && all(prompts, "read"), unlisted),
    toolRules: new Map(
      entries?.flatMap(([name, tool]) => (typeof tool === "string" ? [] : [[name, resolveTool(tool)]])),
    ),
  };
}

export function resolveTarget(name: string, entry: TargetSettings, context: Context): Target {
  const { url, ownership = context.ownership } = entry;
  const basePath = url ? withoutFinalSlash(url.pathname) : "";
  const neighbours = context.backends.get(url?.origin ?? "") ?? [];
  return {
    protocol: context.protocol,
    name,
    paths: entry.path ?? [`${context.prefix}/${name}`],
    hosts: entry.host ?? [],
    url,
    grpcUrl: entry.grpcUrl,
    // The gate cannot read protobuf.
    grpcCarried: entry.host !== undefined && ownership !== "enforce",
    card: entry.card,
    discovery: resolveAgentDiscovery(entry.discovery, context.folder),
    basePath,
    sharesOrigin: neighbours.length > 1,
    foreignPaths: neighbours
      .filter((other) => other.length > basePath.length && isUnder(other, basePath.toLowerCase()))
      .map((other) => other.slice(basePath.length)),
    observe: entry.mode === "observe",
    ...resolveItems(entry),
    ownership,
    clientContexts: entry.clientContexts ?? true,
  };
}
