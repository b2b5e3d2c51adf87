// Routes that match in the labeller's order: a configured host, then the longest whole-segment path.
import { CARD_KEYS_PATH, CARD_PATHS, CATALOG_PATH } from "../a2a/routes.js";
import { isUnder } from "../base/paths.js";
import { type Config, isBuiltIn, type Mount, type PartKey, type Target, targetsOf } from "../config/config.js";
import { partCluster } from "../contract/clusters.js";
import { STREAM_IDLE_TIMEOUT } from "../contract/limits.js";
import type { Backend } from "./clusters.js";
import { bypass } from "./filters.js";
import { dotSegmentCheck, nameCheck } from "./name-check.js";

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

function prefixRoutes(config: Config, { protocol, path }: Mount): Route[] {
  const bare = protocol === "mcp" ? config.mcp.targets.listed.get("default") : undefined;
  const barePaths = bare?.paths.includes(`${path}/default`) ? [path, `${path}/`].filter(Boolean) : [];
  return [
    ...barePaths.map((each): Route => {
      const target = bare as Target;
      return {
        ...ownedBy(target),
        match: "path",
        path: each,
        backend: backendOf(target),
        rewrite: target.url?.pathname,
      };
    }),
    // Discovery knows an agent that was added after Envoy's config was written, and says why any other is not found.
    {
      name: `${protocol}:unknown`,
      ...under(path),
      ...(config.discovery && protocol === "a2a" && { part: "discovery" }),
    },
  ];
}

function partRoutes({ discovery, approvals, mounts }: Config): Route[] {
  const routes: Route[] = [
    ...(discovery ? [CATALOG_PATH, CARD_KEYS_PATH] : []).map(
      (path): Route => ({ name: "discovery", match: "path", path, part: "discovery" }),
    ),
    ...(approvals ? [{ name: "approvals", ...under("/approvals"), part: "approvals" } as const] : []),
  ];
  return routes.map((route) => ({
    ...route,
    outOfScope: ![...mounts.keys()].some((mount) => isUnder(route.path, mount)),
  }));
}

/** The routes of every host that no agent or server owns. */
export function pathRoutes(config: Config): Route[] {
  const mounted = [...config.mounts.values()]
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
  if (target.protocol === "mcp") return [{ ...route, ...under(target.basePath) }];
  const url = target.grpcUrl ?? target.url;
  const grpc = url ? [{ ...route, ...under(""), backend: { cluster: `${route.name}:grpc`, url, grpc: true } }] : [];
  // The other paths of a shared backend belong to other names.
  const own = target.sharesOrigin ? target.basePath : "";
  const rest = [{ ...route, ...under(own) }, ...(own === "" ? [] : [{ name: "a2a:unknown", ...under("") }])];
  const bases = new Set(config.discovery ? ["", target.basePath] : [""]);
  return [...[...bases].flatMap((base) => cardRoutes(config, target, base)), ...grpc, ...rest];
}

export function sitesOf(config: Config): Site[] {
  return targetsOf(config)
    .filter(({ hosts }) => hosts.length > 0)
    .map((target) => ({
      name: nameOf(target),
      hosts: target.hosts,
      routes: hostRoutes(config, target),
      fallsThrough: target.protocol === "mcp" && target.basePath !== "",
    }));
}

function filterSettings(config: Config, { owner, part, outOfScope }: Route): object | undefined {
  if (owner) return nameCheck(owner);
  const unlabelled = outOfScope ? bypass(config) : undefined;
  return part === "approvals" ? { ...unlabelled, ...dotSegmentCheck() } : unlabelled;
}

export function envoyRoute(config: Config, planned: Route): object {
  const { name, match, path, backend, part, rewrite } = planned;
  const typed_per_filter_config = filterSettings(config, planned);
  const matching = { name, match: { [match]: path, ...(backend?.grpc && { grpc: {} }) } };
  if (part) {
    // A replica that has stopped costs a retry, and no request.
    const route = {
      cluster: partCluster(part),
      prefix_rewrite: rewrite,
      retry_policy: { retry_on: "connect-failure", num_retries: 2 },
    };
    return { ...matching, route, typed_per_filter_config };
  }
  if (!backend) {
    const body = { inline_string: "No agent or server is published at this path.\n" };
    return { ...matching, direct_response: { status: 404, body } };
  }
  const route = {
    cluster: backend.cluster,
    prefix_rewrite: rewrite,
    host_rewrite_literal: backend.url.host,
    append_x_forwarded_host: true,
    // The default of 15 s runs to the end of the response, and would cut every stream.
    timeout: "0s",
    idle_timeout: STREAM_IDLE_TIMEOUT,
  };
  return { ...matching, route, typed_per_filter_config };
}
