// The settings of one config that let more run than those of another, whatever their rules say.
import { isUnder } from "../base/paths.js";
import type { Config, ProtocolConfig, Target } from "../config/config.js";
import type { AuthConfig } from "../config/policy.js";
import { keyOf } from "../config/problems.js";
import { PROTOCOLS } from "../contract/names.js";
import { enforcesRules, isForwarded, listedTargets, namesake } from "./items.js";
import { loosenedLimits } from "./loosened-limits.js";
import {
  APPROVALS,
  approvalLoosenings,
  CARD,
  GATE,
  HEADERS,
  type Loosening,
  loosenings,
  MODE,
  NEIGHBOURS,
  PROTOCOL,
  type Safeguard,
  TASKS,
  TOKENS,
  TOOL_LABEL,
  toolOf,
  UNLISTED_ITEMS,
  UNLISTED_NAMES,
} from "./safeguards.js";
import { newlySentSecrets } from "./sent-secrets.js";

/** Whether the audience of each name is its public URL, before and after. */
function audienceFollowsUrl(was: Config, now: Config): boolean {
  return [was, now].every(({ auth }) => auth !== undefined && auth.audience === undefined);
}

const TOP: readonly Safeguard<Config>[] = [
  [
    "auth",
    "calls would need no token",
    (was, now) => was.auth !== undefined && now.auth === undefined,
    "calls would need a token",
  ],
  [
    "access",
    "any caller could call anything",
    (was, now) => was.access !== undefined && now.access === undefined,
    "callers could call only what a rule grants",
  ],
  [
    "publicUrl",
    "tokens for another audience would count",
    (was, now) => audienceFollowsUrl(was, now) && was.publicUrl?.href !== now.publicUrl?.href,
  ],
  [
    "gate",
    "lists would show callers what they may not call",
    (was, now) =>
      now.access !== undefined && was.access !== undefined && was.gate !== undefined && now.gate === undefined,
    "lists would show callers only what they may call",
  ],
  ...HEADERS,
];

const AUTH: readonly Safeguard<AuthConfig>[] = [
  ...TOKENS,
  ["mode", "what no rule grants would run", (was, now) => !was.observe && now.observe, "the rules would be enforced"],
];

const SWITCHED_ON: readonly Safeguard<ProtocolConfig>[] = [
  ["enabled", "its names would be served", (was, now) => !was.enabled && now.enabled && now.targets.listed.size > 0],
];

function backendOf({ url, basePath }: Target): string | undefined {
  return url && `${url.origin}${basePath}`;
}

/** A backend that merely moves is no gain. `backends` are all those of the earlier config. */
function reachTable(backends: ReadonlySet<string | undefined>): Safeguard<Target>[] {
  const isOthers = (was: Target, now: Target): boolean =>
    now.url !== undefined && backends.has(backendOf(now)) && backendOf(was) !== backendOf(now);
  const isWider = (was: Target, now: Target): boolean =>
    was.url?.origin === now.url?.origin && was.basePath !== now.basePath && isUnder(was.basePath, now.basePath);
  return [
    ["url", "its callers would reach the backend of another name", isOthers],
    ["url", "its callers could reach more of its backend", isWider],
    ...NEIGHBOURS,
  ];
}

function toolLoosenings(config: Config, was: Target, now: Target): Loosening[] {
  const isEnforced = enforcesRules(config);
  const canRun = (name: string): boolean =>
    isEnforced ? now.tool.listed.has(name) : isForwarded(now, { kind: "tool", name });
  const keyFor = (name: string): string[] => [...keyOf(now), "tools", name];
  // Without `access`, hand-written rules may go by the label.
  const labelled = config.access ? [] : [...was.tool.listed.keys()];
  return [
    ...labelled.flatMap((name) => loosenings(TOOL_LABEL, keyFor(name), toolOf(was, name), toolOf(now, name))),
    ...[...was.toolRules.keys()]
      .filter(canRun)
      .flatMap((name) => approvalLoosenings(keyFor(name), toolOf(was, name), toolOf(now, name))),
  ];
}

export function loosenedSettings(was: Config, now: Config): Loosening[] {
  // No rule grants what is not listed, so `unlisted` matters only while no rules are enforced.
  const isOpen = !enforcesRules(now);
  const protocolTable = [...PROTOCOL, ...SWITCHED_ON, ...(isOpen ? UNLISTED_NAMES : [])];
  const nameTable = [...MODE, ...reachTable(new Set(listedTargets(was).map(backendOf)))];
  const tables = { a2a: [...nameTable, ...TASKS], mcp: [...nameTable, ...(isOpen ? UNLISTED_ITEMS : [])] };

  const atName = (target: Target): Loosening[] => {
    const before = namesake(was, target);
    if (!before) return [];
    return [
      ...loosenings(tables[target.protocol], keyOf(target), before, target),
      ...loosenings(CARD, [...keyOf(target), "discovery"], before.discovery, target.discovery),
      ...toolLoosenings(now, before, target),
    ];
  };
  return [
    ...loosenings(TOP, [], was, now),
    ...loosenings(AUTH, ["auth"], was.auth, now.auth),
    ...loosenings(GATE, ["gate"], was.gate, now.gate),
    ...loosenings(APPROVALS, ["approvals"], was.approvals, now.approvals),
    ...PROTOCOLS.flatMap((protocol) => loosenings(protocolTable, [protocol], was[protocol], now[protocol])),
    ...listedTargets(now).flatMap(atName),
    ...newlySentSecrets(was, now),
    ...loosenedLimits(was, now),
  ];
}
