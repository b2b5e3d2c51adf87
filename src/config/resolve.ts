import { resolve } from "node:path";
import type { Address } from "./address.js";
import {
  type Access,
  type Config,
  isUnder,
  type Mount,
  type NameSet,
  type ProtocolConfig,
  type Target,
  targetsOf,
  type Unlisted,
  withoutFinalSlash,
} from "./config.js";
import { resolveAgentDiscovery, resolveDiscovery } from "./discovery.js";
import { PROTOCOLS, type Protocol } from "./names.js";
import type { Settings, TargetSettings } from "./schema.js";

/** Settings from flags and variables, which win over the file. */
export interface Overrides {
  readonly listen?: Address;
  readonly admin?: Address;
  readonly maxBodyBytes?: number;
  readonly enableA2a?: boolean;
  readonly enableMcp?: boolean;
}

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
    hosts: new Map(targets.flatMap((target) => target.hosts.map((host) => [host, target]))),
    mounts: new Map(mounts.map((mount) => [mount.path.toLowerCase(), mount])),
    mountDepth: mounts.reduce((most, { path }) => Math.max(most, path.split("/").length - 1), 0),
  };
}

function listedTargets(settings: Settings, protocol: Protocol): [string, TargetSettings][] | undefined {
  const entries = protocol === "a2a" ? settings.a2a.agents : settings.mcp.servers;
  return entries && Object.entries(entries).map(([name, entry]) => [name, entry ?? {}]);
}

function nameSet<Entry>(entries: [string, Entry][] | undefined, unlisted: Unlisted | undefined): NameSet<Entry> {
  return { listed: new Map(entries), unlisted: unlisted ?? (entries ? "other" : "pass") };
}

function resolveProtocol(
  settings: Settings,
  protocol: Protocol,
  enabled: boolean | undefined,
  folder: string,
): ProtocolConfig {
  const { prefix, methods, unlisted } = settings[protocol];
  const backends = basePathsByOrigin(settings);
  const targets = listedTargets(settings, protocol)?.map(([name, entry]): [string, Target] => {
    const { url, tools, prompts } = entry;
    const basePath = url ? withoutFinalSlash(url.pathname) : "";
    const all = (names: string[], access: Access): [string, Access][] => names.map((each) => [each, access]);
    return [
      name,
      {
        protocol,
        name,
        paths: entry.path ?? [`${prefix}/${name}`],
        hosts: entry.host ?? [],
        url,
        grpcUrl: entry.grpcUrl,
        grpcCarried: entry.host !== undefined,
        card: entry.card,
        discovery: resolveAgentDiscovery(entry.discovery, folder),
        basePath,
        foreignPaths: (backends.get(url?.origin ?? "") ?? [])
          .filter((other) => other.length > basePath.length && isUnder(other, basePath.toLowerCase()))
          .map((other) => other.slice(basePath.length)),
        observe: entry.mode === "observe",
        tool: nameSet(Array.isArray(tools) ? all(tools, "write") : tools && Object.entries(tools), entry.unlisted),
        prompt: nameSet(prompts && all(prompts, "read"), entry.unlisted),
      },
    ];
  });
  return {
    enabled: enabled ?? settings[protocol].enabled,
    prefix,
    extensions: new Set(methods),
    targets: nameSet(targets, unlisted),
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
