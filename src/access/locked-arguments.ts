// A condition guards only the argument that it names. So the lock must show that the server reads that argument, and a
// call must bring none that the lock does not show.
import { perObject } from "../base/memo.js";
import { suggestion } from "../base/suggest.js";
import type { Config, Target } from "../config/config.js";
import { formsOf, LOCK_FILE, type Lock } from "../config/lock.js";
import type { Grant } from "../config/policy.js";
import { itemNameOf } from "../contract/names.js";
import { APPROVAL_ID, APPROVAL_REASON, argumentsOf } from "../mcp/tool-arguments.js";
import type { ToolDefinition } from "../mcp/tool-definition.js";
import type { ConditionalGrant, LabelledCall } from "./decision.js";

export interface LockedArguments {
  /** What a call may have: those that some form of the tool names, and the gate's own. */
  readonly given: ReadonlySet<string>;
  /** What a condition may name: those that every form names, since the caller chooses the form. */
  readonly judged: ReadonlySet<string>;
}

const namesIn = perObject((form: ToolDefinition) => argumentsOf(form.inputSchema));

/** The arguments that the gate takes out of a call. */
function gateArguments({ approvals }: Config, server: Target | undefined, tool: string): string[] {
  if (!server?.toolRules.get(tool)?.approval) return [];
  return approvals?.askOnCall ? [APPROVAL_ID, APPROVAL_REASON] : [APPROVAL_ID];
}

/** Undefined if the server is not locked. A tool that a locked server lacks has no arguments. */
export function lockedArguments(
  config: Config,
  lock: Lock,
  { name, tool }: Pick<LabelledCall, "name" | "tool">,
): LockedArguments | undefined {
  if (tool === undefined || !lock.has(name)) return undefined;
  const forms = formsOf(lock.get(name), itemNameOf(tool)).map(namesIn);
  const own = gateArguments(config, config.mcp.targets.listed.get(name), tool);
  const named = forms.flatMap((names) => [...names]);
  const inAll = named.filter((argument) => forms.every((names) => names.has(argument)));
  return { given: new Set([...named, ...own]), judged: new Set([...inAll, ...own]) };
}

/** The grants whose conditions are all on arguments that the tool has. No call meets another. */
export function meetable(grants: readonly ConditionalGrant[], locked: LockedArguments | undefined): ConditionalGrant[] {
  return grants.filter(({ conditions }) => [...conditions.keys()].every((name) => locked?.judged.has(name) ?? true));
}

/** The config, less the grants of tools that no call can meet. */
export function withMeetableGrants(config: Config, lock: Lock): Config {
  const meetableIn = (rule: string, name: string, grant: Grant): Grant => {
    const tools = [...grant.tools].filter(
      ([tool, conditions]) =>
        conditions.size === 0 ||
        meetable([{ rule, conditions }], lockedArguments(config, lock, { name, tool })).length > 0,
    );
    return { ...grant, tools: new Map(tools) };
  };
  const access = config.access?.map((rule) => {
    const mcp = new Map([...rule.grants.mcp].map(([name, grant]) => [name, meetableIn(rule.name, name, grant)]));
    return { ...rule, grants: { ...rule.grants, mcp } };
  });
  return { ...config, access };
}

export interface LockFindings {
  /** Conditions on an argument that the tool does not have. */
  readonly errors: readonly string[];
  /** Conditions that the lock cannot confirm. */
  readonly warnings: readonly string[];
}

export function conditionsAgainstLock(config: Config, lock: Lock): LockFindings {
  const errors: string[] = [];
  const warnings = new Set<string>();
  for (const { name: rule, grants } of config.access ?? []) {
    for (const [name, { tools }] of grants.mcp) {
      for (const [tool, conditions] of tools) {
        if (conditions.size === 0) continue;
        const place = `access.${rule}.mcp.${name}: ${itemNameOf(tool)}`;
        const update = `waybill tools update ${name}`;
        const locked = lockedArguments(config, lock, { name, tool });
        if (!locked) {
          warnings.add(
            `${name} is not in ${LOCK_FILE}, so a condition on a wrong name would guard nothing. Run ${update}.`,
          );
        } else if (formsOf(lock.get(name), itemNameOf(tool)).length === 0) {
          warnings.add(
            `${place} is not in ${LOCK_FILE}, so this rule allows no call of it. Remove it, or run ${update}.`,
          );
        } else {
          for (const argument of conditions.keys()) {
            if (locked.judged.has(argument)) continue;
            const advice = suggestion(argument, locked.judged);
            errors.push(`${place} has no argument ${argument} in ${LOCK_FILE}, so no call meets this rule; ${advice}`);
          }
        }
      }
    }
  }
  return { errors, warnings: [...warnings] };
}
