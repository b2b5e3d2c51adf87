// Which address belongs to which name. `place.ts` reads this inward; `routes.ts` and `public-url.ts` read it outward.
import { type Config, hostPath, type Mount, type Target } from "../config/config.js";

/** The MCP server that also answers at the bare prefix. */
const DEFAULT_SERVER = "default";

/** A path and all below it, on one host or on any. */
export interface Claim extends Mount {
  readonly host: string | undefined;
}

export function hostClaims({ hosts }: Config): Claim[] {
  return [...hosts].map(([host, target]) => ({ protocol: target.protocol, target, host, path: hostPath(target) }));
}

export function pathClaims({ mounts }: Config): Claim[] {
  return [...mounts.values()].map((mount) => ({ ...mount, host: undefined }));
}

/** The name that a protocol's prefix stands for when no name follows it. */
export function bareName({ protocol }: Mount): string {
  return protocol === "mcp" ? DEFAULT_SERVER : "";
}

/** The agent or server of this name, unless it is unlisted or is published somewhere else than below the prefix. */
export function targetBelow(config: Config, prefix: Mount, name: string): Target | undefined {
  const listed = config[prefix.protocol].targets.listed.get(name);
  return listed?.paths.includes(`${prefix.path}/${name}`) ? listed : undefined;
}
