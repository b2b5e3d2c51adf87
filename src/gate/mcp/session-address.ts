// An address of a server at the gateway, as a request has it or as an HTTP+SSE stream announces it.
import { unescape as decoded } from "node:querystring";
import { withoutFinalSlash } from "../../base/paths.js";
import { placeOf } from "../../routing/place.js";
import type { GateCall } from "../call.js";

export interface Address {
  /** The server's public path. Empty if the address is not below one. */
  readonly base: string;
  /** What follows that, as written. */
  readonly rest: string;
  readonly query: string;
}

export function addressOf({ config, headers, name }: GateCall, path: string, query: string): Address {
  const place = placeOf(config, String(headers.get(":authority")), path);
  const base = place?.name === name ? path.slice(0, withoutFinalSlash(path).length - place.rest.length) : "";
  return { base, rest: path.slice(base.length), query };
}

export function written({ base, rest, query }: Address): string {
  return `${base}${rest}${query && `?${query}`}`;
}

/** The same for two spellings of one address. */
export function canonical({ rest, query }: Address): string {
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return `${decoded(withoutFinalSlash(rest))}?${parameters}`;
}

/** Where Streamable HTTP is served. It has no room for a session's id. */
export function isPlain({ rest, query }: Address): boolean {
  return query === "" && ["", "/mcp"].includes(withoutFinalSlash(rest));
}

/** Two names of one backend share its sessions, so an id that it gives out under one must not be taken under the other. */
export function backendOf({ target, name }: GateCall): string {
  return target?.url?.host || `/${name}`;
}
