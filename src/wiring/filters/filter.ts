// What a feature adds to the plan.
import type { PartKey } from "../../config/config.js";
import type { Backend } from "../../routing/backend.js";
import type { Route } from "../../routing/routes.js";
import type { HttpFilter, LogFields, ResponseMapper, Typed } from "../envoy-api.js";
import type { Message } from "../message.js";

export type ProcessorName = "label" | "gate";
/** The services of Waybill that Envoy can call. */
export type ServiceName = ProcessorName | PartKey;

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
  /** The other servers that it calls. Each gets a cluster. */
  readonly backends?: readonly Backend[];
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
