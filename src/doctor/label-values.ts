// The values that each label can have.
import { A2A_OPERATIONS, A2A_RESERVED_METHODS } from "../a2a/methods.js";
import type { A2aBinding } from "../a2a/routes.js";
import type { Access, Config, NameSet } from "../config/config.js";
import type { Label } from "../contract/labels.js";
import { APPROVALS_SERVER, OTHER } from "../contract/names.js";
import { MCP_METHODS, MCP_RESERVED_METHODS } from "../mcp/methods.js";

export interface Values {
  /** Such as "a tool of files". */
  readonly what: string;
  readonly names: ReadonlySet<string> | ReadonlyMap<string, unknown>;
  /** Right too, but never worth suggesting. */
  readonly alsoAccepts?: readonly string[];
}

type Table = Partial<Record<Label, Values | undefined>>;

const ACCESS: Values = { what: "an access level", names: new Set<Access>(["read", "write"]) };
const FIXED: Table = {
  a2a_access: ACCESS,
  mcp_access: ACCESS,
  a2a_binding: { what: "a binding", names: new Set<A2aBinding>(["jsonrpc", "rest", "grpc", "none"]) },
};
const ITEMS: Partial<Record<Label, "tool" | "prompt">> = { mcp_toolname: "tool", mcp_promptname: "prompt" };

function listed(what: string, set: NameSet<unknown>, alsoAccepts: readonly string[] = []): Values | undefined {
  return set.unlisted === "pass" ? undefined : { what, names: set.listed, alsoAccepts: [OTHER, ...alsoAccepts] };
}

function ofAnyServer({ mcp }: Config, kind: "tool" | "prompt"): Values | undefined {
  const sets = [...mcp.targets.listed.values()].map((server) => server[kind]);
  if ([mcp.targets, ...sets].some(({ unlisted }) => unlisted === "pass")) return undefined;
  const names = new Set(sets.flatMap(({ listed }) => [...listed.keys()]));
  return { what: `a ${kind} of any server`, names, alsoAccepts: [OTHER] };
}

function tableFor(config: Config): Table {
  const { a2a, mcp } = config;
  return {
    a2a_agent: listed("a listed agent", a2a.targets),
    // The recipes have rules for the built-in server, which do no harm while approvals are off.
    mcp_servername: listed("a listed server", mcp.targets, [APPROVALS_SERVER]),
    a2a_method: {
      what: "an A2A method's label",
      names: new Set([...A2A_OPERATIONS, ...A2A_RESERVED_METHODS, ...a2a.extensions]),
    },
    mcp_method: {
      what: "an MCP method's label",
      names: new Set([...MCP_METHODS.keys(), ...MCP_RESERVED_METHODS, ...mcp.extensions]),
    },
    mcp_toolname: ofAnyServer(config, "tool"),
    mcp_promptname: ofAnyServer(config, "prompt"),
  };
}

/** The function gives undefined where any value can occur, or where only the missing config could tell. */
export function labelValues(config: Config | undefined): (label: Label, server?: string) => Values | undefined {
  const table = { ...FIXED, ...(config && tableFor(config)) };
  return (label, server) => {
    const kind = ITEMS[label];
    if (!kind || server === undefined) return table[label];
    const target = config?.mcp.targets.listed.get(server);
    return target && listed(`a ${kind} of ${server}`, target[kind]);
  };
}
