// An address of a server at the gateway, as a request has it or as an HTTP+SSE stream announces it.
import { posix } from "node:path";
import { unescape as decoded } from "node:querystring";
import { foldCase } from "../../base/fold-case.js";
import { isUnder, withoutFinalSlash } from "../../base/paths.js";
import { FROM_ROOT } from "../../routing/message-paths.js";
import { placeOf } from "../../routing/place.js";
import type { GateCall } from "../call.js";

export interface SessionAddress {
  /** The server's public path. Empty if the address is not below one. */
  readonly base: string;
  /** What follows that, as written. */
  readonly rest: string;
  readonly query: string;
}

export function addressAt({ config, headers, name }: GateCall, path: string, query: string): SessionAddress {
  const place = placeOf(config, String(headers.get(":authority")), path);
  const base = place?.name === name ? path.slice(0, withoutFinalSlash(path).length - place.rest.length) : "";
  return { base, rest: path.slice(base.length), query };
}

export function written({ base, rest, query }: SessionAddress): string {
  return `${base}${rest}${query && `?${query}`}`;
}

/** The same for two spellings of one address. */
export function canonical({ rest, query }: SessionAddress): string {
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return `${decoded(withoutFinalSlash(rest))}?${parameters}`;
}

/** Where Streamable HTTP is served. It has no room for a session's id. */
export function isPlain({ rest, query }: SessionAddress): boolean {
  return query === "" && ["", "/mcp"].includes(withoutFinalSlash(rest));
}

export function backendPath({ target }: GateCall, { rest }: SessionAddress): string {
  return isUnder(rest, FROM_ROOT) ? rest.slice(FROM_ROOT.length) : (target?.basePath ?? "") + rest;
}

/** As the most lenient server reads a path. */
const lenient = (path: string): string =>
  withoutFinalSlash(
    posix.normalize(
      `/${foldCase(decoded(path))
        .replaceAll("\\", "/")
        .replace(/;[^/]*/g, "")}`,
    ),
  );

/**
 * The paths that the config gives a server hold no session's id, and each name has its own. Each is a zone, and so is what
 * lies below it. This gives the zone of an address, and then any other that a server may take it to be in.
 */
export function zonesOf(call: GateCall, address: SessionAddress): [own: string, ...others: string[]] {
  const { basePath = "", messagePaths = [] } = call.target ?? {};
  const path = lenient(backendPath(call, address));
  const nearest = [basePath, `${basePath}/mcp`, ...messagePaths]
    .map(lenient)
    .reduce((best, each) => (isUnder(path, each) && each.length > best.length ? each : best), "");
  const zone = backendOf(call) + nearest;
  return path === nearest ? [zone] : [`${zone}/*`, zone];
}

/** Two names of one backend share its sessions, so an id that it gives out under one must not be taken under the other. */
export function backendOf({ target, name }: GateCall): string {
  return target?.url?.host || `/${name}`;
}
