// What a filter is told, and what it adds to the plan.
import type { Config, PartKey } from "../../config/config.js";
import type { Backend } from "../../routing/backend.js";
import type { Route } from "../../routing/routes.js";
import type { EnvoyGrpc, HttpFilter, LogFields, ResponseMapper, Typed } from "../envoy-api.js";
import type { Message } from "../message.js";

export type ProcessorName = "label" | "gate";
/** The services of Waybill that Envoy can call. */
export type ServiceName = ProcessorName | PartKey;

/** What differs between the things that run Envoy. */
export interface Platform {
  /**
   * A control plane writes the routes, ours among others. So the label stage and the gate leave a route alone unless
   * it opts in, and the other filters find a name's settings by the request's label, not on its route.
   */
  readonly sharesListener: boolean;
  /** Envoy resolves `..` in a path before it picks a route. */
  readonly normalizesPaths: boolean;
  /** The key under which jwt_authn puts a token's claims. */
  readonly callerKey: string;
  reach(processor: ProcessorName): EnvoyGrpc;
}

/** What a route does to a request's headers, after every filter has run. */
export interface HeaderChanges {
  /** Each replaces the client's own header. The values are Envoy's format strings. */
  readonly set?: Readonly<Record<string, string>>;
  readonly remove?: readonly string[];
}

/** One feature's share of the listener, the routes and the clusters. */
export interface Share {
  headersOn?(route: Route): HeaderChanges | undefined;
  /** The route's own metadata, for a format string to read. */
  notesOn?(route: Route): Readonly<Record<string, string>> | undefined;
  /** Routes of its own. They go by path, ahead of all others. */
  readonly routes?: readonly Route[];
  /** The other servers that it calls. Each gets a cluster. */
  readonly backends?: readonly Backend[];
  /** Envoy's `Secret` messages. They say where a secret is, and never hold one. */
  readonly secrets?: readonly Message[];
  readonly replyMappers?: readonly ResponseMapper[];
  /** For replies to a browser, which no recipe for calls can collide with. */
  readonly pageMappers?: readonly ResponseMapper[];
  readonly logFields?: LogFields;
  /** Besides the one on standard output. */
  readonly accessLogs?: readonly Message[];
}

/** A share that comes with an HTTP filter, as most do. */
export interface Filter extends Share {
  /** Its entry in `http_filters`. The contract gives its position. */
  readonly http: HttpFilter;
  /** Its entry in this route's `typed_per_filter_config`, if it needs one. */
  onRoute?(route: Route): Typed | undefined;
  /** The ext_proc service of Waybill that it calls. */
  readonly processor?: ProcessorName;
}

export function isFilter(share: Share): share is Filter {
  return "http" in share;
}

/** Returns nothing if the config has no use for the feature. Filters of one type run in the order given. */
export type ShareBuilder = (config: Config, platform: Platform) => Share | readonly Share[] | undefined;
