// What a filter is told, and what it adds to the plan.
import type { Config, PartKey } from "../../config/config.js";
import type { Backend } from "../../routing/backend.js";
import type { Route } from "../../routing/routes.js";
import type { EnvoyGrpc, HttpFilter, LogFields, ResponseMapper, Typed } from "../envoy-api.js";

export type ProcessorName = "label" | "gate";
/** The services of Waybill that Envoy can call. */
export type ServiceName = ProcessorName | PartKey;

/** What differs between the things that run Envoy. */
export interface Platform {
  /** The listener also has routes that we do not print. So our filters leave a route alone unless it opts in. */
  readonly sharesListener: boolean;
  /** Envoy resolves `..` in a path before it picks a route. */
  readonly normalizesPaths: boolean;
  /** The key under which jwt_authn puts a token's claims. */
  readonly callerKey: string;
  reach(processor: ProcessorName): EnvoyGrpc;
}

/** One filter's share of the listener, the routes and the clusters. */
export interface Filter {
  /** Its entry in `http_filters`. The contract gives its position. */
  readonly http: HttpFilter;
  /** Its entry in this route's `typed_per_filter_config`, if it needs one. */
  onRoute?(route: Route): Typed | undefined;
  /** Routes of its own. They go by path, ahead of all others. */
  readonly routes?: readonly Route[];
  /** The ext_proc service of Waybill that it calls. */
  readonly processor?: ProcessorName;
  /** The other servers that it calls. Each gets a cluster. */
  readonly backends?: readonly Backend[];
  readonly replyMappers?: readonly ResponseMapper[];
  readonly logFields?: LogFields;
}

/** Returns nothing if the config has no use for the filter. */
export type FilterBuilder = (config: Config, platform: Platform) => Filter | undefined;
