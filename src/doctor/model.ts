// An Envoy config with discovery, wrappers and per-route overrides resolved. Checks read this, whatever the input was.
import type { Field } from "./field.js";

export interface Filter {
  readonly name: string;
  /** The name of its config message, such as `RBAC`. */
  readonly type: string;
  readonly config: Field;
  /** Off unless a route turns it on. */
  readonly disabled: boolean;
  /** Wrapped in a matcher, which can skip it. */
  readonly conditional: boolean;
  /** The per-route configs that apply, the most specific first. */
  readonly overrides: readonly Field[];
}

/** A route, or a rule of jwt_authn, which has the same kind of match. */
export interface Matching {
  readonly match: Field;
}

/** One way through Envoy. A route gives one for each weighted cluster, and for each upgrade with its own filters. */
export interface Route {
  readonly where: string;
  readonly chain: Chain;
  /** The routes of its virtual host, in order. */
  readonly siblings: readonly Route[];
  /** Authorities with which a client gets here. */
  readonly hosts: readonly string[];
  readonly match: Field;
  /** Unset where Envoy answers by itself. */
  readonly action: Field;
  /** Mirrors included. */
  readonly clusters: readonly string[];
  /** Its weighted cluster, itself, its virtual host and its route config. */
  readonly levels: readonly Field[];
  /** Those that run. */
  readonly filters: readonly Filter[];
  readonly isUpgrade: boolean;
}

/** A filter chain of a listener. */
export interface Chain {
  readonly listener: Field;
  /** The HTTP connection manager. */
  readonly manager: Field;
  readonly filters: readonly Filter[];
}

export interface EnvoyConfig {
  readonly chains: readonly Chain[];
  readonly routes: readonly Route[];
  readonly clusters: ReadonlyMap<string, Field>;
  /** False for a bootstrap that gets more of them from a control plane. */
  readonly hasAllClusters: boolean;
  /** The endpoints of the clusters that discover theirs. */
  readonly assignments: ReadonlyMap<string, Field>;
  /** The listeners, and the routes and filters that they load from elsewhere, as they were written. */
  readonly documents: readonly Field[];
  /** The bootstrap's static runtime layers. */
  readonly runtime: readonly Field[];
  /** The bootstrap's overload manager. Undefined for a dump that leaves the bootstrap out. */
  readonly overload: Field | undefined;
  /** Parts that the input names and does not hold. */
  readonly unread: readonly Spot[];
}

/** A setting, and its place. */
export interface Spot {
  readonly where: string;
  readonly setting: string;
  /** What was probably meant. */
  readonly suggestion?: string | undefined;
}
