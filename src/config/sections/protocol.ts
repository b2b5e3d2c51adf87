// The `a2a` and `mcp` keys.
import * as z from "zod";
import { A2A_JSONRPC_METHODS, A2A_RESERVED_METHODS } from "../../a2a/methods.js";
import { addTo } from "../../base/group.js";
import { withoutFinalSlash } from "../../base/paths.js";
import { APPROVALS_SERVER, PROTOCOLS, type Protocol } from "../../contract/names.js";
import { MCP_METHODS, MCP_RESERVED_METHODS } from "../../mcp/methods.js";
import type { DriftPolicy, ErrorStyle, Ownership, ProtocolConfig } from "../config.js";
import { flag, methodName, publicPath, section, targetName, unlisted } from "../values.js";
import {
  agentSection,
  nameSet,
  resolveTarget,
  serverSection,
  type TargetContext,
  type TargetSettings,
} from "./target.js";

function protocolKeys(prefix: string, builtIn: readonly string[]) {
  const extension = methodName.refine((text) => !builtIn.includes(text), "this name is built in; remove it");
  return {
    enabled: flag.default(true).describe("Whether to label this protocol. Forged labels are stripped either way."),
    prefix: publicPath.prefault(prefix).describe("Each name is published under this path."),
    unlisted: unlisted.describe(
      "`other`, `refuse` or `pass`, for a name that is not listed. The default is `other` if there is a list, else `pass`.",
    ),
    methods: z
      .array(extension, "write a list of methods")
      .default([])
      .describe("Extension methods to label by name. They count as `write`."),
  };
}

function byName<Entry extends z.ZodType>(entry: Entry) {
  return z.record(targetName, entry.nullable(), "write a mapping of names to their settings").optional();
}

export const a2aSection = section({
  ...protocolKeys("/a2a", [...A2A_JSONRPC_METHODS.keys(), ...A2A_RESERVED_METHODS]),
  agents: byName(agentSection).describe("Each agent, by name."),
});

export const mcpSection = section({
  ...protocolKeys("/mcp", [...MCP_METHODS.keys(), ...MCP_RESERVED_METHODS]),
  servers: byName(serverSection).describe("Each server, by name."),
});

/** Both are needed to resolve either, since an agent and a server may share a backend. */
interface BothSettings {
  readonly a2a: z.output<typeof a2aSection>;
  readonly mcp: z.output<typeof mcpSection>;
}

/** What a protocol takes from the rest of the config, and from flags. */
export interface ProtocolContext {
  readonly enabled: Readonly<Record<Protocol, boolean>>;
  readonly folder: string;
  readonly ownership: Ownership;
  readonly hasAuth: boolean;
  readonly errors: ErrorStyle;
  readonly onDrift: DriftPolicy;
  readonly hasApprovals: boolean;
}

const APPROVALS_TOOLS: TargetSettings = {
  tools: { request_approval: "write", get_approval: "read" },
  prompts: [],
  forwardToken: true,
};

export function resolveProtocol(settings: BothSettings, protocol: Protocol, context: ProtocolContext): ProtocolConfig {
  const { prefix, methods, unlisted } = settings[protocol];
  const { folder, ownership, hasAuth, errors, onDrift } = context;
  const targetContext: TargetContext = {
    protocol,
    prefix,
    folder,
    ownership,
    hasAuth,
    errors,
    onDrift,
    backends: basePathsByOrigin(settings),
  };
  const written = nameSet(listedTargets(settings, protocol), unlisted);
  const entries = new Map(written.listed);
  if (protocol === "mcp" && context.hasApprovals) entries.set(APPROVALS_SERVER, APPROVALS_TOOLS);
  const listed = new Map([...entries].map(([name, entry]) => [name, resolveTarget(name, entry, targetContext)]));
  return {
    enabled: context.enabled[protocol],
    prefix,
    extensions: new Set(methods),
    targets: { listed, unlisted: written.unlisted },
  };
}

function listedTargets(settings: BothSettings, protocol: Protocol): Map<string, TargetSettings> | undefined {
  const entries = protocol === "a2a" ? settings.a2a.agents : settings.mcp.servers;
  return entries && new Map(Object.entries(entries).map(([name, entry]) => [name, entry ?? {}]));
}

function basePathsByOrigin(settings: BothSettings): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  const entries = PROTOCOLS.flatMap((protocol) => [...(listedTargets(settings, protocol)?.values() ?? [])]);
  for (const { url } of entries) {
    if (url) addTo(paths, url.origin, withoutFinalSlash(url.pathname).toLowerCase());
  }
  return paths;
}
