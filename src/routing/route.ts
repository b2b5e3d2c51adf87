import type { PartKey, Target } from "../config/config.js";
import type { Protocol } from "../contract/names.js";
import type { Backend } from "./backend.js";
import type { Location } from "./resources.js";

export interface Route {
  readonly name: string;
  /** The agent or server whose label a request must have to be forwarded. */
  readonly owner?: Target;
  readonly match: "path" | "prefix" | "path_separated_prefix";
  readonly path: string;
  /** With neither this nor `part`, the route is a labelled 404. */
  readonly backend?: Backend;
  /** The part of Waybill that answers. It gets the host that the client sent. */
  readonly part?: PartKey;
  /** The path is neither MCP nor A2A, so the label filter is off. */
  readonly outOfScope?: boolean;
  /** Replaces the part of the path that matched. */
  readonly rewrite?: string;
  /** Under `auth`, a request on this route needs a token, and `access` judges it. */
  readonly guard?: Guard;
  /** Under `auth`, the route takes only this protocol's public calls, which are told by their label. */
  readonly publicCallsOf?: Protocol;
  /** A public JSON document that Envoy itself serves. */
  readonly document?: string;
  /** It takes only a GET of exactly its path, with no query and no body. */
  readonly isPlainGet?: boolean;
}

export interface Guard {
  readonly protocol: Protocol;
  /** The address that the client called. */
  readonly location: Location;
}

export interface Site {
  readonly name: string;
  readonly hosts: readonly string[];
  readonly routes: readonly Route[];
  /** What its own routes leave goes on to the routes of every other host. */
  readonly fallsThrough: boolean;
}
