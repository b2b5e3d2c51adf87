import type { EnvoyGrpc } from "./envoy-api.js";
import type { ProcessorName } from "./filters/filter.js";
import type { Placement } from "./placement/placement.js";

/** What differs between the things that run Envoy. */
export interface Platform {
  readonly placement: Placement;
  /** Envoy resolves `..` in a path before it picks a route. */
  readonly normalizesPaths: boolean;
  /** The key under which jwt_authn puts a token's claims. */
  readonly callerKey: string;
  reach(processor: ProcessorName): EnvoyGrpc;
}
