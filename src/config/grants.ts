// Writes each rule of `access` out as the very methods, tools and prompts that it allows. Nothing later needs to know
// what is `read`, so a rule means the same to an Envoy whose Waybill has another idea of that.
import { A2A_OPERATIONS, A2A_READS } from "../a2a/methods.js";
import { memoized } from "../base/memo.js";
import { suggestion } from "../base/suggest.js";
import { itemNameOf, type Protocol } from "../contract/names.js";
import { MCP_CONNECTING, MCP_METHODS } from "../mcp/methods.js";
import type { Access, Config, ProtocolConfig, Target } from "./config.js";
import type { AccessRule, Conditions, Grant } from "./policy.js";
import type { Problem } from "./problems.js";
import { type AccessSettings, type GrantSettings, resolveWho } from "./sections/access.js";

type Report = (message: string) => void;
type Written = AccessSettings[string]["mcp"][string];

/** Each compares one name with all the others, and thousands of names can be wrong at once. */
const MAX_SUGGESTIONS = 50;
const OUTRIGHT: Conditions = new Map();
const NOUNS: Readonly<Record<Protocol, string>> = { a2a: "agent", mcp: "server" };

/** The methods that a rule can name, each with the level that includes it. */
export function grantableMethods(protocol: Protocol, { extensions }: ProtocolConfig): Map<string, Access> {
  const methods = new Map<string, Access>();
  if (protocol === "a2a") {
    for (const name of A2A_OPERATIONS) methods.set(name, A2A_READS.has(name) ? "read" : "write");
  } else {
    for (const name of MCP_CONNECTING) methods.set(name, "read");
    for (const [name, { access, names }] of MCP_METHODS) {
      // A label cannot tell whose task it is, so even reading one takes more than `read`.
      if (!names) methods.set(name, name.startsWith("tasks/") ? "write" : access);
    }
  }
  for (const name of extensions) methods.set(name, "write");
  return methods;
}

/** The names that `level` includes, and those that are written. */
function pick(
  known: ReadonlyMap<string, Access>,
  level: Access | undefined,
  written: readonly string[],
  noun: string,
  report: Report,
): string[] {
  for (const name of written) {
    if (!known.has(name)) {
      const advice = suggestion(itemNameOf(name), [...known.keys()].map(itemNameOf));
      report(`${itemNameOf(name)} is not among its ${noun}s; ${advice}`);
    }
  }
  const included = [...known].filter(([, access]) => level === "write" || level === access);
  return [...included.map(([name]) => name), ...written];
}

function toolsOf({ access, tools = [] }: GrantSettings, target: Target, report: Report): Map<string, Conditions> {
  const outright = tools.filter((tool) => typeof tool === "string");
  const granted = new Map(pick(target.tool.listed, access, outright, "tool", report).map((name) => [name, OUTRIGHT]));
  for (const [name, conditions] of tools.flatMap((tool) => (typeof tool === "string" ? [] : Object.entries(tool)))) {
    pick(target.tool.listed, undefined, [name], "tool", report);
    if (granted.has(name))
      report(`this rule already grants ${name}, so these conditions would not hold; grant it once`);
    granted.set(name, new Map(Object.entries(conditions)));
  }
  return granted;
}

/** The short forms of a grant, as the long one. */
function spelledOut(written: Written, protocol: Protocol): GrantSettings {
  if (typeof written === "string") return { access: written };
  if (!Array.isArray(written)) return written;
  return protocol === "mcp" ? { tools: written } : { methods: written.map(String) };
}

function grantOf(written: Written, target: Target, methods: ReadonlyMap<string, Access>, report: Report): Grant {
  const settings = spelledOut(written, target.protocol);
  const { access, methods: named = [], prompts = [] } = settings;
  const byName = named.filter((method) => MCP_METHODS.get(method)?.names && target.protocol === "mcp");
  for (const method of byName) report(`${method} is granted by name; list the tools or prompts instead`);
  const others = named.filter((method) => !byName.includes(method));
  return {
    methods: new Set([
      ...(target.protocol === "mcp" ? MCP_CONNECTING : []),
      ...pick(methods, access, others, "method", report),
    ]),
    tools: toolsOf(settings, target, report),
    prompts: new Set(pick(target.prompt.listed, access, prompts, "prompt", report)),
  };
}

/** The rules in the order of their names, which is the order in which Envoy tries them. */
export function resolveAccess(
  settings: AccessSettings,
  protocols: Pick<Config, Protocol>,
  problems: Problem[],
): AccessRule[] {
  const methods = { a2a: grantableMethods("a2a", protocols.a2a), mcp: grantableMethods("mcp", protocols.mcp) };
  // Many rules may grant `read` at each of thousands of servers, so they share it. It names nothing that could be wrong.
  const shared = (level: Access) =>
    memoized((target: Target) => grantOf(level, target, methods[target.protocol], () => {}));
  const wholeLevel = { read: shared("read"), write: shared("write") };

  function grantsOf(rule: string, protocol: Protocol, written: Readonly<Record<string, Written>>): Map<string, Grant> {
    const { listed } = protocols[protocol].targets;
    const adviceOn = (name: string): string =>
      problems.length < MAX_SUGGESTIONS ? suggestion(name, listed.keys()) : "list it, or remove this grant";
    const grants = new Map<string, Grant>();
    for (const [name, grant] of Object.entries(written)) {
      const report: Report = (message) => void problems.push({ path: ["access", rule, protocol, name], message });
      const target = listed.get(name);
      if (!target) report(`the config lists no such ${NOUNS[protocol]}; ${adviceOn(name)}`);
      else if (typeof grant === "string") grants.set(name, wholeLevel[grant](target));
      else grants.set(name, grantOf(grant, target, methods[protocol], report));
    }
    return grants;
  }

  return Object.entries(settings)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, { who, a2a, mcp }]) => ({
      name,
      who: resolveWho(who),
      grants: { a2a: grantsOf(name, "a2a", a2a), mcp: grantsOf(name, "mcp", mcp) },
    }));
}
