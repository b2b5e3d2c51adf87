import { foldCase } from "../base/fold-case.js";
import { isUnder, withoutFinalSlash } from "../base/paths.js";
import { type Config, hostPath, type Mount, type Target } from "../config/config.js";
import { OTHER, type Protocol, TARGET_NAME } from "../contract/names.js";
import { bareName, targetBelow } from "./addresses.js";
import { unlistedLabel } from "./unlisted.js";

/** Whose request this is. */
export interface Place {
  readonly protocol: Protocol;
  /** The label: a name, or `other`. */
  readonly name: string;
  /** The name as the path spells it. */
  readonly rawName: string;
  /** Missing when the name is not listed. */
  readonly target: Target | undefined;
  /** The path after the name, without a final slash. */
  readonly rest: string;
  readonly byHost: boolean;
  /** The host or path names this place only to a reader that ignores case or tidies the host. */
  readonly inexact: boolean;
}

/** Without a port or a final dot. */
export function hostOf(authority: string): string {
  return /^[^:.]+(?:\.[^:.]+)*/.exec(authority)?.[0] ?? "";
}

/** A configured host wins, then the longest whole-segment prefix. `path` has no query. */
export function placeOf(config: Config, authority: string, path: string): Place | undefined {
  const trimmed = withoutFinalSlash(path);
  return placeByHost(config, authority, trimmed) ?? placeByPath(config, trimmed);
}

function placeByHost(config: Config, authority: string, path: string): Place | undefined {
  if (config.hosts.size === 0) return undefined;
  const host = hostOf(authority);
  const target = config.hosts.get(host.toLowerCase());
  if (!target) return undefined;
  const base = hostPath(target);
  const spelt = path.slice(0, base.length);
  const rest = path.slice(base.length);
  if (foldCase(spelt) !== foldCase(base) || (base !== "" && !isUnder(rest, ""))) return undefined;
  // Envoy may route `host:` or `host..` by path, to a backend other than the one labelled.
  const plainHost = /^\.?(:\d{1,5})?$/.test(authority.slice(host.length));
  return listedPlace(target, rest, true, spelt !== base || !plainHost);
}

function placeByPath(config: Config, path: string): Place | undefined {
  const segments = path.split("/", config.mountDepth + 1);
  for (let count = segments.length; count > 0; count--) {
    const spelt = segments.slice(0, count).join("/");
    const mount = config.mounts.get(spelt) ?? config.mounts.get(foldCase(spelt));
    if (!mount) continue;
    const rest = path.slice(spelt.length);
    const inexact = spelt !== mount.path;
    return mount.target ? listedPlace(mount.target, rest, false, inexact) : placeInPrefix(config, mount, rest, inexact);
  }
  return undefined;
}

function listedPlace(target: Target, rest: string, byHost: boolean, inexact: boolean): Place {
  return { protocol: target.protocol, name: target.name, rawName: target.name, target, rest, byHost, inexact };
}

function placeInPrefix(config: Config, prefix: Mount, below: string, inexact: boolean): Place {
  const { protocol } = prefix;
  const { targets } = config[protocol];
  const segment = below.split("/", 2)[1] ?? "";
  const rawName = below === "" ? bareName(prefix) : segment;
  const rest = below.slice(segment.length + 1);
  const target = targetBelow(config, prefix, rawName);
  if (target) return listedPlace(target, rest, false, inexact);
  // A listed name that is published elsewhere must not lend its label, and so its permissions, to this path.
  const name = targets.listed.has(rawName) ? OTHER : unlistedLabel(targets, rawName, TARGET_NAME);
  return { protocol, name, rawName, target: undefined, rest, byHost: false, inexact };
}
