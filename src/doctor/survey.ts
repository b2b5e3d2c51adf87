// What the checks share: which routes are meant for agents and servers, and how Waybill's filters run on them.
import { CARD_PATHS } from "../a2a/routes.js";
import { withoutFinalSlash } from "../base/paths.js";
import { type Config, PART_KEYS, type Target } from "../config/config.js";
import { partCluster } from "../contract/clusters.js";
import { placeOf } from "../routing/place.js";
import {
  addBackends,
  type Backends,
  backendsBehind,
  configuredBackends,
  pathsInScope,
  pathsTo,
  publishedPaths,
  shareByEndpoint,
} from "./backends.js";
import { type Call, callsOf } from "./calls.js";
import { type Limiter, limitersOf, mentionsOf } from "./descriptors.js";
import { canGetTo } from "./lookup.js";
import { ownPath } from "./matching.js";
import { type Mentions, mentionsIn } from "./mentions.js";
import type { Chain, EnvoyConfig, Filter, Route } from "./model.js";
import { type Printed, platformOf, printedFor } from "./printed.js";
import { processorsIn } from "./processors.js";

/** One of Waybill's filters as it runs on one route, or as it stands in a chain whose routes do not run it. */
export interface Use {
  readonly chain: Chain;
  readonly route?: Route;
  readonly filter: Filter;
  readonly earlier: readonly Filter[];
  readonly later: readonly Filter[];
}

export interface Survey {
  readonly envoy: EnvoyConfig;
  readonly config: Config;
  /** Without Waybill's config, a route outside the default scope may still be in the real one. */
  readonly knowsScope: boolean;
  readonly backends: Backends;
  /** The routes that run the label filter, and those that do not. */
  readonly on: readonly Route[];
  readonly off: readonly Route[];
  /** Those of `on` that are meant for agents and servers. */
  readonly labelled: readonly Route[];
  readonly labels: readonly Use[];
  readonly gates: readonly Use[];
  readonly calls: readonly Call[];
  readonly limiters: readonly Limiter[];
  readonly mentions: Mentions;
  /** Known only with Waybill's config. */
  readonly printed: Printed | undefined;
}

/** Whether the route forwards calls: it is not for a public card, and neither Envoy nor a part of Waybill answers it. */
export function carriesCalls(route: Route): boolean {
  const isPart = PART_KEYS.some((part) => route.clusters.includes(partCluster(part)));
  return route.action.isSet && !isPart && !CARD_PATHS.some((card) => ownPath(route)?.endsWith(card));
}

type Owners = ReadonlyMap<Route, Target>;

/** The agent or server whose own path or host the route names. A route for a protocol's whole prefix has none. */
export function ownerOf(config: Config, route: Route): Target | undefined {
  const path = ownPath(route);
  const place = path === undefined ? undefined : placeOf(config, route.hosts[0] ?? "", path);
  if (path === undefined || !place?.target) return undefined;
  // A server's own host also has the routes of every other host, behind its own.
  if (place.byHost) return canGetTo(route, path) ? place.target : undefined;
  const isPrefix = withoutFinalSlash(path) === config[place.protocol].prefix && !route.match.get("path").isSet;
  return isPrefix ? undefined : place.target;
}

function mentionsFor({ documents }: EnvoyConfig, owners: Owners, limiters: readonly Limiter[]): Mentions {
  const servers = [...owners].filter(([, { protocol }]) => protocol === "mcp");
  const serverOf = new Map(servers.map(([{ levels }, { name }]) => [levels[1]?.identity, name]));
  const { read, written } = mentionsIn(documents, serverOf);
  return { read: [...read, ...limiters.flatMap(mentionsOf)], written };
}

function usesOf(role: "label" | "gate", chains: readonly Chain[], routes: readonly Route[]): Use[] {
  const useIn = (chain: Chain, route?: Route): Use[] => {
    const { filters } = route ?? chain;
    const filter = processorsIn(filters)[role];
    if (!filter) return [];
    const position = filters.indexOf(filter);
    return [{ chain, route, filter, earlier: filters.slice(0, position), later: filters.slice(position + 1) }];
  };
  const routed = routes.flatMap((route) => useIn(route.chain, route));
  const covered = new Set(routed.map(({ chain }) => chain));
  return [...routed, ...chains.filter((chain) => !covered.has(chain)).flatMap((chain) => useIn(chain))];
}

export function surveyOf(envoy: EnvoyConfig, config: Config, knowsScope: boolean): Survey {
  const { chains, routes, clusters } = envoy;
  const on = routes.filter(({ filters }) => processorsIn(filters).label);
  const off = routes.filter(({ filters }) => !processorsIn(filters).label);
  const wired = new Set(usesOf("label", chains, on).map(({ chain }) => chain));
  const published = routes.filter((route) => wired.has(route.chain) && carriesCalls(route));
  const backends = configuredBackends(config, clusters);
  for (const route of published) addBackends(backends, route, pathsInScope(config, route));
  shareByEndpoint(backends, envoy);
  const isMeant = (route: Route): boolean =>
    pathsInScope(config, route).length > 0 || pathsTo(backendsBehind(backends, route), route).length > 0;
  const meant = new Set(on.filter(isMeant));
  // If no route of a chain is plainly for an agent or server, as with one catch-all, any of them may be.
  const explicit = new Set([...meant].map(({ chain }) => chain));
  const presumed = on.filter(({ chain }) => !explicit.has(chain));
  for (const route of presumed) addBackends(backends, route, publishedPaths(config, route));
  const labelled = [...meant, ...presumed];
  const labels = usesOf("label", chains, labelled);
  const gates = usesOf("gate", chains, labelled);
  const calls = callsOf(
    config,
    routes.filter(({ chain }) => wired.has(chain)),
  );
  const limiters = limitersOf(routes);
  const owners = new Map<Route, Target>();
  for (const route of on) {
    const owner = ownerOf(config, route);
    if (owner) owners.set(route, owner);
  }
  const mentions = mentionsFor(envoy, owners, limiters);
  const printed = knowsScope ? printedFor(config, platformOf(labels[0]?.filter), owners, calls) : undefined;
  return { envoy, config, knowsScope, backends, on, off, labelled, labels, gates, calls, limiters, mentions, printed };
}
