// Routes that match in the labeller's order: a configured host, then the longest whole-segment path.
import { CARD_KEYS_PATH, CARD_PATHS, CATALOG_PATH } from "../a2a/routes.js";
import { isUnder } from "../base/paths.js";
import {
  type Config,
  hostPath,
  isBuiltIn,
  type Mount,
  type PartKey,
  type Target,
  targetsOf,
} from "../config/config.js";
import { bareName, pathClaims, targetBelow } from "./addresses.js";
import type { Backend } from "./backend.js";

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
}

export interface Site {
  readonly name: string;
  readonly hosts: readonly string[];
  readonly routes: readonly Route[];
  /** What its own routes leave goes on to the routes of every other host. */
  readonly fallsThrough: boolean;
}

export function isNotFound({ backend, part }: Route): boolean {
  return !backend && !part;
}

const nameOf = ({ protocol, name }: Target): string => `${protocol}.${name}`;

function ownedBy(owner: Target): Pick<Route, "name" | "owner"> {
  return { name: nameOf(owner), owner };
}

function under(path: string): Pick<Route, "match" | "path"> {
  return path === "" ? { match: "prefix", path: "/" } : { match: "path_separated_prefix", path };
}

function backendOf(target: Target): Backend | undefined {
  return target.url && { cluster: nameOf(target), url: target.url };
}

function cardRoutes(config: Config, target: Target, path: string): Route[] {
  if (config.discovery && target.protocol === "a2a") {
    // By prefix, because agents also serve their own card with a final slash.
    return CARD_PATHS.map((card) => ({ ...ownedBy(target), ...under(`${path}${card}`), part: "discovery" }));
  }
  if (!target.card) return [];
  const backend = { cluster: `${nameOf(target)}:card`, url: target.card };
  const route = { ...ownedBy(target), match: "path", backend, rewrite: backend.url.pathname } as const;
  return CARD_PATHS.map((card) => ({ ...route, path: `${path}${card}` }));
}

function targetRoutes(config: Config, target: Target, path: string): Route[] {
  if (isBuiltIn(config, target)) return [{ ...ownedBy(target), ...under(path), part: "approvals", rewrite: "/mcp" }];
  const route = { ...ownedBy(target), backend: backendOf(target) };
  if (!target.url) return [{ ...route, ...under(path) }];
  const { pathname } = target.url;
  if (path !== "" && !pathname.endsWith("/")) return [{ ...route, ...under(path), rewrite: pathname }];
  // One rewrite would double or drop the slash.
  return [
    { ...route, match: "path", path: path || "/", rewrite: pathname },
    { ...route, match: "prefix", path: `${path}/`, rewrite: `${target.basePath}/` },
  ];
}

function bareRoutes(config: Config, prefix: Mount): Route[] {
  const target = targetBelow(config, prefix, bareName(prefix));
  if (!target) return [];
  const route = { ...ownedBy(target), backend: backendOf(target), rewrite: target.url?.pathname };
  const paths = prefix.path === "" ? ["/"] : [prefix.path, `${prefix.path}/`];
  return paths.map((path) => ({ ...route, match: "path", path }));
}

function prefixRoutes(config: Config, prefix: Mount): Route[] {
  // Discovery knows an agent that was added after Envoy's config was written, and says why any other is not found.
  const part = config.discovery && prefix.protocol === "a2a" ? "discovery" : undefined;
  return [...bareRoutes(config, prefix), { name: `${prefix.protocol}:unknown`, ...under(prefix.path), part }];
}

function partRoutes({ discovery, approvals, mounts }: Config): Route[] {
  const routes: Route[] = [];
  if (discovery) {
    routes.push({ name: "discovery", match: "path", path: CATALOG_PATH, part: "discovery" });
    routes.push({ name: "discovery", match: "path", path: CARD_KEYS_PATH, part: "discovery" });
  }
  if (approvals) routes.push({ name: "approvals", ...under("/approvals"), part: "approvals" });
  const isInScope = (path: string): boolean => [...mounts.keys()].some((mount) => isUnder(path, mount));
  return routes.map((route) => ({ ...route, outOfScope: !isInScope(route.path) }));
}

/** The routes of every host that no agent or server owns. */
export function pathRoutes(config: Config): Route[] {
  const mounted = pathClaims(config)
    .sort((one, other) => other.path.length - one.path.length)
    .flatMap((mount) =>
      mount.target
        ? [...cardRoutes(config, mount.target, mount.path), ...targetRoutes(config, mount.target, mount.path)]
        : prefixRoutes(config, mount),
    );
  return [...partRoutes(config), ...mounted];
}

/** On its own host a backend's paths are not rewritten. */
function hostRoutes(config: Config, target: Target): Route[] {
  const route = { ...ownedBy(target), backend: backendOf(target) };
  if (target.protocol === "mcp") return [{ ...route, ...under(hostPath(target)) }];

  const cardBases = new Set(config.discovery ? ["", target.basePath] : [""]);
  const routes = [...cardBases].flatMap((base) => cardRoutes(config, target, base));
  const url = target.grpcUrl ?? target.url;
  if (url) routes.push({ ...route, ...under(""), backend: { cluster: `${route.name}:grpc`, url, grpc: true } });
  // The other paths of a shared backend belong to other names.
  const own = target.sharesOrigin ? target.basePath : "";
  routes.push({ ...route, ...under(own) });
  if (own !== "") routes.push({ name: "a2a:unknown", ...under("") });
  return routes;
}

export function sitesOf(config: Config): Site[] {
  return targetsOf(config)
    .filter(({ hosts }) => hosts.length > 0)
    .map((target) => ({
      name: nameOf(target),
      hosts: target.hosts,
      routes: hostRoutes(config, target),
      fallsThrough: hostPath(target) !== "",
    }));
}
