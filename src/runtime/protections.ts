// What a config protects, and when another config protects less. A file that is cut short is often valid, so this
// decides whether a write in place may be trusted. A new protective key needs a row in access/safeguards.ts if more
// calls would run without it, and otherwise one here.
import { isDeepStrictEqual } from "node:util";
import { gainsOf } from "../access/compare.js";
import type { GainedGrant } from "../access/gained-grants.js";
import { loosenedLimits } from "../access/loosened-limits.js";
import {
  APPROVALS,
  approvalLoosenings,
  CARD,
  GATE,
  HEADERS,
  type Loosening,
  lacksAny,
  loosenings,
  MODE,
  type NameRules,
  NEIGHBOURS,
  PROTOCOL,
  type Safeguard,
  TASKS,
  TOOL_LABEL,
  type Tool,
  toolOf,
  UNLISTED_ITEMS,
  UNLISTED_NAMES,
} from "../access/safeguards.js";
import { newlySentSecrets } from "../access/sent-secrets.js";
import { withoutFinalSlash } from "../base/paths.js";
import {
  type ApprovalsConfig,
  type Config,
  type DiscoveryConfig,
  type GateConfig,
  type Target,
  targetsOf,
} from "../config/config.js";
import type { Secret } from "../config/policy.js";
import { keyOf } from "../config/problems.js";
import { PROTOCOLS, type Protocol } from "../contract/names.js";
import { type Handover, handovers, ownerOf, type PublicAddress } from "../routing/published.js";

type Loss = Pick<Loosening, "key" | "effect">;

function textOf(value: URL | Secret | undefined): string {
  if (value === undefined) return "";
  if (value instanceof URL) return withoutFinalSlash(value.href);
  if ("value" in value) return value.name;
  return "env" in value ? value.env : value.file;
}

/** Whether the value is gone, or only its start is left. Any other value was written on purpose. */
function isCut(was: URL | Secret | undefined, now: URL | Secret | undefined): boolean {
  return textOf(was) !== textOf(now) && textOf(was).startsWith(textOf(now));
}

function isPathCut(path: string, paths: readonly string[]): boolean {
  return !paths.includes(path) && paths.some((each) => path.startsWith(each));
}

const isShorter = (was: number | undefined, now: number | undefined): boolean => (now ?? Infinity) < (was ?? Infinity);

const WHOLE_GATE: readonly Safeguard<GateConfig>[] = [
  ["audit", "the audit trail would stop", (was, now) => was.audit && !now.audit],
  ["keepAuditFor", "more of the trail would be deleted", (was, now) => isShorter(was.keepAuditMs, now.keepAuditMs)],
  ...GATE,
];

const WHOLE_APPROVALS: readonly Safeguard<ApprovalsConfig>[] = [
  ...APPROVALS,
  ["keepRepliesFor", "more replies would be deleted", (was, now) => isShorter(was.keepRepliesMs, now.keepRepliesMs)],
  ["signIn", "approvers could not sign in", (was, now) => was.signIn !== undefined && !now.signIn],
  [
    "notify",
    "a receiver would get no notices, or other ones",
    (was, now) => was.notify.some((old) => !now.notify.some((each) => isDeepStrictEqual(old, each))),
  ],
  ["publicUrl", "the address for approvers would be cut", (was, now) => isCut(was.publicUrl, now.publicUrl)],
  ["signingKey", "permits would lose their key", (was, now) => isCut(was.signingKey, now.signingKey)],
];

const DISCOVERY: readonly Safeguard<DiscoveryConfig>[] = [
  ["publicUrl", "the address in cards would be cut", (was, now) => isCut(was.publicUrl, now.publicUrl)],
  ["signingKey", "cards would lose their key", (was, now) => isCut(was.signingKey, now.signingKey)],
];

const NAME: Readonly<Record<Protocol, readonly Safeguard<NameRules>[]>> = {
  a2a: [...MODE, ...TASKS],
  mcp: [...MODE, ...UNLISTED_ITEMS],
};

const BACKEND: readonly Safeguard<Target>[] = [
  ["url", "the backend's address would be cut", (was, now) => isCut(was.url, now.url)],
  ["path", "its path would be cut", (was, now) => was.paths.some((path) => isPathCut(path, now.paths))],
  ["card", "the card's address would be cut", (was, now) => isCut(was.card, now.card)],
  ["onDrift", "changed tools would be shown", (was, now) => was.onDrift === "hide" && now.onDrift === "warn"],
  ...NEIGHBOURS,
];

const TOOL: readonly Safeguard<Tool>[] = [
  ...TOOL_LABEL,
  ["audit", "fields would leave the audit trail", (was, now) => lacksAny(was.audit, now.audit)],
];

function rulesOf(config: Config, protocol: Protocol, name: string): NameRules {
  const { listed, unlisted } = config[protocol].targets;
  const target = listed.get(name);
  if (target) return target;
  const items = { listed: new Map(), unlisted };
  const ownership = config.gate && config.store.kind !== "none" ? "enforce" : "off";
  return { observe: false, ownership, clientContexts: true, tool: items, prompt: items, toolRules: new Map() };
}

function toolLosses(key: readonly string[], was: Tool, now: Tool): Loss[] {
  return [...approvalLoosenings(key, was, now), ...loosenings(TOOL, key, was, now)];
}

function nameLosses(running: Config, next: Config, { protocol, name }: Target): Loss[] {
  const key = keyOf({ protocol, name });
  const was = rulesOf(running, protocol, name);
  const now = rulesOf(next, protocol, name);
  const wasListed = running[protocol].targets.listed.get(name);
  const nowListed = next[protocol].targets.listed.get(name);
  return [
    ...loosenings(NAME[protocol], key, was, now),
    ...loosenings(BACKEND, key, wasListed, nowListed),
    ...loosenings(CARD, [...key, "discovery"], wasListed?.discovery, nowListed?.discovery),
    ...[...was.tool.listed.keys()].flatMap((tool) =>
      toolLosses([...key, "tools", tool], toolOf(was, tool), toolOf(now, tool)),
    ),
  ];
}

/** The names that `running` lets callers use. In an open set, those include the ones that `next` is first to list. */
function namesInUse(running: Config, next: Config): Target[] {
  const wasOpenTo = ({ protocol, name }: Target): boolean => {
    const { enabled, targets } = running[protocol];
    return enabled && targets.unlisted === "pass" && !targets.listed.has(name);
  };
  return [...targetsOf(running), ...targetsOf(next).filter(wasOpenTo)];
}

/** Envoy may still route such an address to the old name's backend, where the new name's rules would apply. */
function addressLosses(running: Config, next: Config, retired: readonly PublicAddress[]): Loss[] {
  // A name that is only removed needs no line here: `nameLosses` compares its rules with those for unlisted names.
  const isRemoval = ({ from, to }: Handover): boolean =>
    from.protocol === to.protocol && to.name === undefined && !next[from.protocol].targets.listed.has(from.name ?? "");
  return handovers({ config: running, retired }, next)
    .filter((handover) => !isRemoval(handover))
    .map(({ address, from, to }) => ({
      key: ownerOf(from),
      effect: `${address} would fall under the rules of ${ownerOf(to)}`,
    }));
}

function grantLoss({ rule, target, items }: GainedGrant): Loss {
  const key = rule === undefined ? keyOf(target) : ["access", rule, target.protocol, target.name];
  const more = items.length > 1 ? ` and ${items.length - 1} more` : "";
  return { key: key.join("."), effect: `would grant more: ${items[0]?.name}${more}` };
}

function accessLosses(running: Config, next: Config): readonly Loss[] {
  // Without `auth`, the config does not say who may call, so a name that is added to it grants nothing.
  if (!running.auth) return [...newlySentSecrets(running, next), ...loosenedLimits(running, next)];
  const { settings, grants } = gainsOf(running, next);
  return [...settings, ...grants.map(grantLoss)];
}

/** Each protection that `running` gives and `next` does not, as its key and what would happen. */
export function lostProtections(running: Config, next: Config, retired: readonly PublicAddress[] = []): string[] {
  const losses = [
    ...accessLosses(running, next),
    ...loosenings(HEADERS, [], running, next),
    ...loosenings(WHOLE_GATE, ["gate"], running.gate, next.gate),
    ...loosenings(WHOLE_APPROVALS, ["approvals"], running.approvals, next.approvals),
    ...loosenings(DISCOVERY, ["discovery"], running.discovery, next.discovery),
    ...PROTOCOLS.flatMap((protocol) =>
      loosenings([...PROTOCOL, ...UNLISTED_NAMES], [protocol], running[protocol], next[protocol]),
    ),
    ...namesInUse(running, next).flatMap((target) => nameLosses(running, next, target)),
    ...addressLosses(running, next, retired),
  ];
  return [...new Set(losses.map(({ key, effect }) => `${key}: ${effect}`))];
}
