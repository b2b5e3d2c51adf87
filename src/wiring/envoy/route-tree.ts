// Envoy tries a list of routes one by one, and does so three times for a request. A tree finds the few that can match.
import { isMap, type Node, Pair, type YAMLMap, YAMLSeq } from "yaml";
import { groupBy } from "../../base/group.js";
import { typed } from "../envoy-api.js";
import { listAt, mapAt, mapOf } from "../yaml-tree.js";

/** A list this long costs a request nothing that can be measured, and is easier to read. */
const MAX_LISTED_ROUTES = 100;
const LITERAL_MATCHES = ["path", "prefix", "path_separated_prefix"];

interface NumberedRoute {
  readonly route: Node;
  readonly position: number;
}

/** The text with which every path that the route takes begins. */
function startOf(route: YAMLMap): string {
  if (route.getIn(["match", "case_sensitive"]) === false) return "";
  return String(LITERAL_MATCHES.map((key) => route.getIn(["match", key])).find(Boolean) ?? "");
}

function branchOf(entries: readonly NumberedRoute[]): YAMLMap {
  const routes = new YAMLSeq();
  routes.items = entries.toSorted((one, other) => one.position - other.position).map(({ route }) => route);
  const branch = mapOf({ action: { name: "routes", typed_config: typed("config.route.v3.RouteList", {}) } });
  mapAt(branch, "action", "typed_config").set("routes", routes);
  return branch;
}

/** Each branch holds, in their order, all the routes that could take a path which begins with its key. */
function treeOf(routes: readonly YAMLMap[]): YAMLMap {
  const entries = routes.map((route, position) => ({ route, position }));
  const byStart = groupBy(entries, ({ route }) => [startOf(route)]);
  const branchFor = (start: string): YAMLMap =>
    branchOf(Array.from({ length: start.length + 1 }, (_, end) => byStart.get(start.slice(0, end)) ?? []).flat());

  const path = typed("type.matcher.v3.HttpRequestHeaderMatchInput", { header_name: ":path" });
  const tree = mapOf({ matcher_tree: { input: { name: "path", typed_config: path }, prefix_match_map: { map: {} } } });
  const starts = [...byStart.keys()].filter((start) => start !== "");
  mapAt(tree, "matcher_tree", "prefix_match_map", "map").items = starts.map(
    (start) => new Pair(start, branchFor(start)),
  );
  if (byStart.has("")) tree.set("on_no_match", branchFor(""));
  return tree;
}

/** Every request keeps its route. */
export function indexLongRouteLists(virtualHosts: readonly YAMLMap[]): void {
  for (const host of virtualHosts) {
    const routes = listAt(host, "routes").items.filter(isMap);
    if (routes.length <= MAX_LISTED_ROUTES) continue;
    host.delete("routes");
    host.set("matcher", treeOf(routes));
  }
}
