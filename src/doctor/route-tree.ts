// A virtual host's routes as one list, also where they stand in a tree by path, as `waybill envoy-config` prints many.
import type { Field } from "./field.js";

function routesIn(branch: Field): Field[] {
  return branch.get("action.typed_config").unpack().config.get("routes").named("route");
}

/** Shortest key first, so that a branch comes after those whose routes it repeats. */
function branchesOf(host: Field): Field[][] {
  const tree = host.get("matcher.matcher_tree");
  const header = tree.get("input.typed_config").unpack().config.get("header_name").text;
  const keyed = header === ":path" ? tree.get("prefix_match_map.map").entries : [];
  const sorted = keyed.toSorted(([one], [other]) => one.length - other.length).map(([, branch]) => branch);
  return [host.get("matcher.on_no_match"), ...sorted].map(routesIn);
}

/** Branches repeat the routes for shorter prefixes. Each is kept once, and the order within every branch holds. */
export function routeListOf(host: Field): Field[] {
  if (!host.get("matcher").isSet) return host.get("routes").named("route");
  const merged: Field[] = [];
  const known = new Map<string, Field>();
  for (const branch of branchesOf(host)) {
    let position = merged.length;
    for (const route of branch.toReversed()) {
      // A config dump has the keys of a map in any order.
      const text = JSON.stringify([...route.leaves()].sort());
      const same = known.get(text);
      if (same) position = merged.indexOf(same);
      else merged.splice(position, 0, route);
      known.set(text, same ?? route);
    }
  }
  return merged;
}
