// Agents and servers as OAuth's protected resources: the URLs that tokens are minted for, and where each is described.
import { type Config, hostPath, type Target } from "../config/config.js";
import { bareName, targetBelow } from "./addresses.js";
import { hostOrigin, publicAddress } from "./public-url.js";

/** RFC 9728. The resource's own path follows it. */
export const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** A document is public, so a page of any origin may read it. The same reply serves as the answer to its preflight. */
export const DOCUMENT_HEADERS = {
  "content-type": "application/json",
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "*",
};

/** Where an agent or server is published: at a path of the gateway, or at one of its own host. */
export interface Location {
  readonly host: string | undefined;
  readonly path: string;
}

export function urlOf(publicUrl: URL, { host, path }: Location): string {
  return host === undefined ? publicAddress(publicUrl, path) : `${hostOrigin(publicUrl, host)}${path}`;
}

export function metadataOf({ host, path }: Location): Location {
  return { host, path: `${METADATA_PATH}${path}` };
}

export function locationsOf(config: Config, target: Target): Location[] {
  const prefix = { protocol: target.protocol, path: config[target.protocol].prefix, target: undefined };
  const isAtPrefix = targetBelow(config, prefix, bareName(prefix)) === target;
  const paths = isAtPrefix ? [...target.paths, prefix.path] : target.paths;
  // An agent owns the whole of its host, but clients call it at the path of its url.
  const pathsOnHost = [...new Set([hostPath(target), target.basePath])];
  return [
    ...paths.map((path) => ({ host: undefined, path })),
    ...target.hosts.flatMap((host) => pathsOnHost.map((path) => ({ host, path }))),
  ];
}
