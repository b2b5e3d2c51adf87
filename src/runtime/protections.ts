// What a config protects, and when another config protects less. A file that is cut short is often valid, so these
// tables decide whether a write in place may be trusted. A new protective key needs a row here.
import { isDeepStrictEqual } from "node:util";
import { withoutFinalSlash } from "../base/paths.js";
import type {
  AgentDiscovery,
  ApprovalRule,
  ApprovalsConfig,
  DiscoveryConfig,
  GateConfig,
  Ownership,
} from "../config/config.js";
import {
  type Access,
  type Config,
  type ProtocolConfig,
  type Target,
  targetsOf,
  type Unlisted,
} from "../config/config.js";
import type { Secret } from "../config/policy.js";
import { keyOf } from "../config/problems.js";
import { A2A_OWN_HEADERS } from "../contract/labels.js";
import { PROTOCOLS, type Protocol } from "../contract/names.js";
import { type Handover, handovers, ownerOf, type PublicAddress } from "../routing/published.js";

type Protection<Subject> = readonly [key: string, loss: string, isLost: (was: Subject, now: Subject) => boolean];

/** The settings that govern a name, whether or not it is listed. */
type NameRules = Pick<Target, "observe" | "ownership" | "clientContexts" | "tool" | "prompt" | "toolRules">;

interface Tool {
  readonly access: Access | undefined;
  readonly approval: ApprovalRule | undefined;
  readonly audit: readonly string[];
}

const UNLISTED_STRENGTH: Readonly<Record<Unlisted, number>> = { pass: 0, other: 1, refuse: 2 };
const OWNERSHIP_STRENGTH: Readonly<Record<Ownership, number>> = { off: 0, observe: 1, enforce: 2 };

function opens(was: { unlisted: Unlisted }, now: { unlisted: Unlisted }): boolean {
  return UNLISTED_STRENGTH[now.unlisted] < UNLISTED_STRENGTH[was.unlisted];
}

function lacksAny(wanted: Iterable<string>, given: Iterable<string>): boolean {
  const present = new Set(given);
  return [...wanted].some((each) => !present.has(each));
}

function textOf(value: URL | Secret | undefined): string {
  if (value === undefined) return "";
  if (value instanceof URL) return withoutFinalSlash(value.href);
  return "env" in value ? value.env : value.file;
}

/** Whether the value is gone, or only its start is left. Any other value was written on purpose. */
function isCut(was: URL | Secret | undefined, now: URL | Secret | undefined): boolean {
  return textOf(was) !== textOf(now) && textOf(was).startsWith(textOf(now));
}

function isPathCut(path: string, paths: readonly string[]): boolean {
  return !paths.includes(path) && paths.some((each) => path.startsWith(each));
}

const TOP: readonly Protection<Config>[] = [
  ["keepHeaders", "clients could send more headers", (was, now) => lacksAny(now.keepHeaders, was.keepHeaders)],
  [
    "keepHeaders",
    "a header that may restrict its backend would be stripped",
    (was, now) => lacksAny(was.keepHeaders, [...now.keepHeaders, ...A2A_OWN_HEADERS]),
  ],
];

const GATE: readonly Protection<GateConfig>[] = [
  ["audit", "the audit trail would stop", (was, now) => was.audit && !now.audit],
  ["tenantClaim", "callers would be grouped differently", (was, now) => was.tenantClaim !== now.tenantClaim],
  ["expireAfter", "owners would be forgotten sooner", (was, now) => now.idleMs < was.idleMs],
];

const APPROVALS: readonly Protection<ApprovalsConfig>[] = [
  ["issuer", "another issuer would be trusted", (was, now) => was.issuer !== now.issuer],
  ["audience", "tokens for another audience would count", (was, now) => was.audience !== now.audience],
  ["jwks", "other keys would be trusted", (was, now) => String(was.jwks) !== String(now.jwks)],
  [
    "rolesClaim",
    "roles would come from another claim",
    (was, now) => !isDeepStrictEqual(was.rolesClaim, now.rolesClaim),
  ],
  ["publicUrl", "the address for approvers would be cut", (was, now) => isCut(was.publicUrl, now.publicUrl)],
  ["pendingFor", "requests would stay open for longer", (was, now) => now.pendingMs > was.pendingMs],
  ["maxPending", "a requester could open more requests", (was, now) => now.maxPending > was.maxPending],
  ["signingKey", "permits would lose their key", (was, now) => isCut(was.signingKey, now.signingKey)],
];

const DISCOVERY: readonly Protection<DiscoveryConfig>[] = [
  ["publicUrl", "the address in cards would be cut", (was, now) => isCut(was.publicUrl, now.publicUrl)],
  ["signingKey", "cards would lose their key", (was, now) => isCut(was.signingKey, now.signingKey)],
];

const PROTOCOL: readonly Protection<ProtocolConfig>[] = [
  ["enabled", "the protocol would be switched off", (was, now) => was.enabled && !now.enabled],
  [
    "unlisted",
    "unlisted names would be treated less strictly",
    (was, now) => was.enabled && opens(was.targets, now.targets),
  ],
];

const NAME: readonly Protection<NameRules>[] = [
  ["mode", "what cannot be labelled would be forwarded", (was, now) => !was.observe && now.observe],
];

const AGENT: readonly Protection<NameRules>[] = [
  ...NAME,
  [
    "ownership",
    "tasks would be kept to their owners less strictly",
    (was, now) => OWNERSHIP_STRENGTH[now.ownership] < OWNERSHIP_STRENGTH[was.ownership],
  ],
  ["clientContexts", "callers could choose context ids", (was, now) => !was.clientContexts && now.clientContexts],
];

const SERVER: readonly Protection<NameRules>[] = [
  ...NAME,
  ["tools", "unlisted tools would be treated less strictly", (was, now) => opens(was.tool, now.tool)],
  ["prompts", "unlisted prompts would be treated less strictly", (was, now) => opens(was.prompt, now.prompt)],
];

const BACKEND: readonly Protection<Target>[] = [
  ["url", "the backend's address would be cut", (was, now) => isCut(was.url, now.url)],
  ["path", "its path would be cut", (was, now) => was.paths.some((path) => isPathCut(path, now.paths))],
  ["card", "the card's address would be cut", (was, now) => isCut(was.card, now.card)],
  [
    "url",
    "its callers could reach another name on the same backend",
    (was, now) => lacksAny(was.foreignPaths, now.foreignPaths),
  ],
];

const CARD: readonly Protection<AgentDiscovery>[] = [
  ["enabled", "a private card would be served", (was, now) => !was.enabled && now.enabled],
  ["catalog", "a hidden agent would be in the catalog", (was, now) => !was.catalog && now.catalog && now.enabled],
  ["keys", "the card would not need these keys", (was, now) => was.keys !== undefined && was.keys !== now.keys],
];

const TOOL: readonly Protection<Tool>[] = [
  ["access", "a write would be labelled read", (was, now) => was.access === "write" && now.access === "read"],
  ["approval", "calls would need no approval", (was, now) => was.approval !== undefined && now.approval === undefined],
  ["audit", "fields would leave the audit trail", (was, now) => lacksAny(was.audit, now.audit)],
];

const APPROVAL: readonly Protection<ApprovalRule>[] = [
  ["role", "another role could approve", (was, now) => was.role !== now.role],
  ["ttl", "an approval would last longer", (was, now) => now.ttlMs > was.ttlMs],
];

/** Nothing if either side is missing: the table of the parent key reports a subject that is gone. */
function losses<Subject>(
  table: readonly Protection<Subject>[],
  parent: readonly string[],
  was: Subject | undefined,
  now: Subject | undefined,
): string[] {
  if (was === undefined || now === undefined) return [];
  return table
    .filter(([, , isLost]) => isLost(was, now))
    .map(([key, loss]) => `${[...parent, key].join(".")}: ${loss}`);
}

function rulesOf(config: Config, protocol: Protocol, name: string): NameRules {
  const { listed, unlisted } = config[protocol].targets;
  const target = listed.get(name);
  if (target) return target;
  const items = { listed: new Map(), unlisted };
  const ownership = config.gate && config.store.kind !== "none" ? "enforce" : "off";
  return { observe: false, ownership, clientContexts: true, tool: items, prompt: items, toolRules: new Map() };
}

function toolOf({ tool, toolRules }: NameRules, name: string): Tool {
  const rule = toolRules.get(name);
  return { access: tool.listed.get(name), approval: rule?.approval, audit: rule?.audit ?? [] };
}

function toolLosses(key: readonly string[], was: Tool, now: Tool): string[] {
  return [...losses(TOOL, key, was, now), ...losses(APPROVAL, [...key, "approval"], was.approval, now.approval)];
}

function nameLosses(running: Config, next: Config, { protocol, name }: Target): string[] {
  const key = keyOf({ protocol, name });
  const was = rulesOf(running, protocol, name);
  const now = rulesOf(next, protocol, name);
  const wasListed = running[protocol].targets.listed.get(name);
  const nowListed = next[protocol].targets.listed.get(name);
  return [
    ...losses(protocol === "a2a" ? AGENT : SERVER, key, was, now),
    ...losses(BACKEND, key, wasListed, nowListed),
    ...losses(CARD, [...key, "discovery"], wasListed?.discovery, nowListed?.discovery),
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
function addressLosses(running: Config, next: Config, retired: readonly PublicAddress[]): string[] {
  // A name that is only removed needs no line here: `nameLosses` compares its rules with those for unlisted names.
  const isRemoval = ({ from, to }: Handover): boolean =>
    from.protocol === to.protocol && to.name === undefined && !next[from.protocol].targets.listed.has(from.name ?? "");
  return handovers({ config: running, retired }, next)
    .filter((handover) => !isRemoval(handover))
    .map(({ address, from, to }) => `${ownerOf(from)}: ${address} would fall under the rules of ${ownerOf(to)}`);
}

/** Each protection that `running` gives and `next` does not, as its key and what would happen. */
export function lostProtections(running: Config, next: Config, retired: readonly PublicAddress[] = []): string[] {
  return [
    ...losses(TOP, [], running, next),
    ...losses(GATE, ["gate"], running.gate, next.gate),
    ...losses(APPROVALS, ["approvals"], running.approvals, next.approvals),
    ...losses(DISCOVERY, ["discovery"], running.discovery, next.discovery),
    ...PROTOCOLS.flatMap((protocol) => losses(PROTOCOL, [protocol], running[protocol], next[protocol])),
    ...namesInUse(running, next).flatMap((target) => nameLosses(running, next, target)),
    ...addressLosses(running, next, retired),
  ];
}
