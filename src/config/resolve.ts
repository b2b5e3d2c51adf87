import { resolve } from "node:path";
import type { Address } from "../base/address.js";
import { withoutFinalSlash } from "../base/paths.js";
import { APPROVALS_SERVER, PROTOCOLS, type Protocol } from "../contract/names.js";
import { type Config, type Mount, type ProtocolConfig, targetsOf } from "./config.js";
import { resolveDiscovery } from "./discovery.js";
import { resolveApprovals, resolveGate, resolveStore } from "./gate.js";
import { nameSet, resolveTarget } from "./resolve-target.js";
import type { Settings, TargetSettings } from "./schema.js";

/** Settings from flags and variables, which win over the file. */
export interface Overrides {
  readonly listen?: Address;
  readonly admin?: Address;
  readonly maxBodyBytes?: number;
  readonly enableA2a?: boolean;
  readonly enableMcp?: boolean;
}

const APPROVALS_TOOLS: TargetSettings = { tools: { request_approval: "write", get_approval: "read" }, prompts: [] };

/** Turns checked settings into the tables that requests are looked up in. `folder` anchors relative file paths. */
export function resolveConfig(settings: Settings, overrides: Overrides, folder: string): Config {
  const protocols = {
    a2a: resolveProtocol(settings, "a2a", overrides.enableA2a, folder),
    mcp: resolveProtocol(settings, "mcp", overrides.enableMcp, folder),
  };
  const targets = targetsOf(protocols);
  // Prefixes come first, so a target published at a prefix replaces it.
  const mounts: Mount[] = [
    ...PROTOCOLS.filter((protocol) => protocols[protocol].enabled).map((protocol) => ({
      protocol,
      path: protocols[protocol].prefix,
      target: undefined,
    })),
    ...targets.flatMap((target) => target.paths.map((path) => ({ protocol: target.protocol, path, target }))),
  ];
  const { tls, shutdown } = settings;
  return {
    listen: overrides.listen ?? settings.listen,
    admin: overrides.admin ?? settings.admin,
    tls: tls && {
      cert: resolve(folder, tls.cert),
      key: resolve(folder, tls.key),
      clientCa: tls.clientCa && resolve(folder, tls.clientCa),
    },
    maxBodyBytes: overrides.maxBodyBytes ?? settings.maxBodyBytes,
    maxHeldBytes: settings.maxHeldBytes,
    shutdown: { delayMs: shutdown.delay, timeoutMs: shutdown.timeout },
    keepHeaders: new Set(settings.keepHeaders),
    ...protocols,
    discovery: settings.discovery && resolveDiscovery(settings.discovery, folder),
    gate: settings.gate && resolveGate(settings.gate, settings.approvals !== undefined),
    approvals: settings.approvals && resolveApprovals(settings.approvals, folder),
    store: resolveStore(settings.store, folder),
    hosts: new Map(targets.flatMap((target) => target.hosts.map((host) => [host, target]))),
    mounts: new Map(mounts.map((mount) => [mount.path.toLowerCase(), mount])),
    mountDepth: mounts.reduce((most, { path }) => Math.max(most, path.split("/").length - 1), 0),
    retired: [],
  };
}

function listedTargets(settings: Settings, protocol: Protocol): [string, TargetSettings][] | undefined {
  const entries = protocol === "a2a" ? settings.a2a.agents : settings.mcp.servers;
  return entries && Object.entries(entries).map(([name, entry]) => [name, entry ?? {}]);
}

function resolveProtocol(
  settings: Settings,
  protocol: Protocol,
  enabled: boolean | undefined,
  folder: string,
): ProtocolConfig {
  const { prefix, methods, unlisted } = settings[protocol];
  const ownership = settings.gate && settings.store !== "none" ? "enforce" : "off";
  const context = { protocol, prefix, folder, ownership, backends: basePathsByOrigin(settings) } as const;
  const listed = listedTargets(settings, protocol);
  const builtIn = protocol === "mcp" && settings.approvals ? [[APPROVALS_SERVER, APPROVALS_TOOLS] as const] : [];
  const targets = [...(listed ?? []), ...builtIn].map(([name, entry]) => resolveTarget(name, entry, context));
  return {
    enabled: enabled ?? settings[protocol].enabled,
    prefix,
    extensions: new Set(methods),
    targets: { ...nameSet(listed, unlisted), listed: new Map(targets.map((target) => [target.name, target])) },
  };
}

function basePathsByOrigin(settings: Settings): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  for (const [, { url }] of PROTOCOLS.flatMap((protocol) => listedTargets(settings, protocol) ?? [])) {
    if (!url) continue;
    const known = paths.get(url.origin) ?? [];
    known.push(withoutFinalSlash(url.pathname).toLowerCase());
    paths.set(url.origin, known);
  }
  return paths;
}
