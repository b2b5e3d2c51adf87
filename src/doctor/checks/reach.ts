// Ways to get past Waybill.
import { isUnder } from "../../base/paths.js";
import { STRIP_FILTER } from "../../contract/filters.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { OTHER } from "../../contract/names.js";
import { placeOf } from "../../routing/place.js";
import { METADATA_PATH } from "../../routing/resources.js";
import { backendsBehind, pathsTo } from "../backends.js";
import type { Field } from "../field.js";
import { stripsLabels } from "../label-use.js";
import { canGetTo } from "../lookup.js";
import { ownPath, rewritten, takesPath } from "../matching.js";
import type { Route, Spot } from "../model.js";
import { carriesCalls, type Survey } from "../survey.js";
import { type Check, when } from "./check.js";

function leadsTo(route: Route, path: string): string {
  const cluster = route.clusters.map((name) => JSON.stringify(name)).join(", ") || "any";
  return `${JSON.stringify(path)} goes to cluster ${cluster}`;
}

/** A server with an OAuth of its own serves this document, and a GET of it runs nothing. */
function isOwnDocument({ match }: Route): boolean {
  const isGet = (header: Field): boolean =>
    header.name === ":method" && header.get("string_match.exact").text === "GET" && !header.get("invert_match").flag;
  return isUnder(match.get("path").text ?? "", METADATA_PATH) && match.get("headers").items.some(isGet);
}

/** An earlier route for `/mcp` does not protect it: `/MCP` and `//mcp` miss that route, and some backends accept them. */
function unfiltered({ backends }: Survey, route: Route): Spot[] {
  const [path] = pathsTo(backendsBehind(backends, route), route);
  return path === undefined || isOwnDocument(route) ? [] : [{ where: route.where, setting: leadsTo(route, path) }];
}

function outOfScope({ backends, config }: Survey, route: Route): Spot[] {
  const isStray = (path: string): boolean => route.hosts.some((host) => !placeOf(config, host, path));
  const path = pathsTo(backendsBehind(backends, route), route).find((each) => isStray(each) && canGetTo(route, each));
  return path === undefined ? [] : [{ where: route.where, setting: leadsTo(route, path) }];
}

function misnamed({ backends, config }: Survey, route: Route): Spot[] {
  const path = ownPath(route) ?? "/";
  const place = placeOf(config, route.hosts[0] ?? "", path);
  if (!place || place.byHost || place.name === OTHER) return [];
  const delivered = rewritten(route, path);
  const owners = backendsBehind(backends, route).filter((each) => each.target && isUnder(delivered, each.path));
  const isWrong = owners.length > 0 && !owners.some(({ target }) => target === place.target) && canGetTo(route, path);
  return when(isWrong, route, `${leadsTo(route, path)}, which is ${owners[0]?.target?.name}, as ${place.name}`);
}

/** On an agent's host every path has its label, and a shared backend serves other names at some of them. */
function misnamedByHost({ backends, config }: Survey, route: Route): Spot[] {
  if (!carriesCalls(route) || route.match.get("grpc").isSet) return [];
  const agent = placeOf(config, route.hosts[0] ?? "", "/");
  if (!agent?.byHost || !agent.target?.sharesOrigin) return [];
  const { basePath, name } = agent.target;
  const foreign = backendsBehind(backends, route).filter(({ target }) => target && target !== agent.target);
  return foreign.flatMap((backend) => {
    // Below the agent's own path, the label stage refuses what belongs to another.
    const path = pathsTo([backend], route).find(
      (each) => !isUnder(rewritten(route, each), basePath) && canGetTo(route, each),
    );
    return when(path, route, `${leadsTo(route, String(path))}, which is ${backend.target?.name}, as ${name}`);
  });
}

/** Routes on which a path with `/../` goes unchanged to a cluster that also serves an agent or server. */
function climbable({ backends, labelled }: Survey, routes: readonly Route[]): Spot[] {
  const shared = new Set(labelled.flatMap(({ clusters }) => clusters));
  return routes.flatMap((route) => {
    const isOpen = !route.chain.manager.get("normalize_path").flag && takesPath(route, `${ownPath(route)}/../x`);
    const isBeside = route.clusters.some((name) => shared.has(name) && backends.get(name)?.length);
    return when(isOpen && isBeside, route, "normalize_path: false");
  });
}

/** The routes without the filter that lead to no agent or server. */
function others(survey: Survey): Route[] {
  return survey.off.filter((route) => route.action.isSet && unfiltered(survey, route).length === 0);
}

export const REACH_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "no_label_filter",
    harm: "No filter is known to be Waybill's. Without one the client writes the labels, and logs have none.",
    fix: `Add the filter that waybill envoy-config prints, or list ${METADATA_NAMESPACE} in its receiving_namespaces.untyped.`,
    find: ({ labels }) => when(labels.length === 0, { where: "every listener" }, "http_filters"),
  },
  {
    level: "error",
    code: "route_skips_filter",
    harm: "Requests reach an agent or server unlabelled and unchecked.",
    fix: "Turn the label filter on for this route, or remove the route.",
    find: (survey) => survey.off.flatMap((route) => (route.isUpgrade ? [] : unfiltered(survey, route))),
  },
  {
    level: "error",
    code: "upgrade_skips_filter",
    harm: "A request with an Upgrade header runs the upgrade's own filters, and reaches an agent or server unchecked.",
    fix: "Remove filters from the entry in upgrade_configs, or set enabled: false for that upgrade on this route.",
    find: (survey) => survey.off.flatMap((route) => (route.isUpgrade ? unfiltered(survey, route) : [])),
  },
  {
    level: "error",
    code: "route_out_of_scope",
    harm: "Waybill does not label these requests. They reach an agent or server unread, unless the route checks the name.",
    fix: "Add the path or host to that agent or server in Waybill's config, or narrow the route.",
    find: (survey) => (survey.knowsScope ? survey.on.flatMap((route) => outOfScope(survey, route)) : []),
  },
  {
    level: "error",
    code: "route_wrong_name",
    harm: "One agent or server is called with another's label and permissions, unless the route checks the name.",
    fix: "Send the route to the url that Waybill's config gives for this path, or narrow it to that url's path.",
    find: (survey) => survey.on.flatMap((route) => [...misnamed(survey, route), ...misnamedByHost(survey, route)]),
  },
  {
    level: "warning",
    code: "dot_segments",
    harm: "The cluster also serves an agent or server. If it resolves /../ in a path, this route reaches that unchecked.",
    fix: "Set normalize_path: true on the connection manager, or turn the label filter on for this route.",
    find: (survey) => climbable(survey, others(survey)),
  },
  {
    level: "warning",
    code: "route_keeps_labels",
    harm: "Forged x-a2a-* and x-mcp-* headers reach this route's rules and its backend.",
    fix: `Turn on a header_mutation filter that removes them, as waybill envoy-config does with ${STRIP_FILTER}.`,
    find: (survey) => {
      const wired = new Set(survey.labels.map(({ chain }) => chain));
      const routes = others(survey).filter(({ chain, isUpgrade }) => wired.has(chain) && !isUpgrade);
      return routes.flatMap((route) => when(!stripsLabels(route), route, "typed_per_filter_config"));
    },
  },
  {
    level: "warning",
    code: "not_checked",
    harm: "This part of the config is not in the input, so it was not checked.",
    fix: "Run waybill doctor --envoy-admin against the running Envoy. Check scoped routes and VHDS by hand.",
    find: ({ envoy }) => envoy.unread,
  },
];
