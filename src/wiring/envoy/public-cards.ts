// Cards are public, and discovery lets a page of any origin read them. A recipe's CORS filter would answer the preflight
// first, by a policy that is meant for calls.
import { isMap } from "yaml";
import { partCluster } from "../../contract/clusters.js";
import { TURNED_OFF } from "../envoy-api.js";
import { listAt, mapOf, merge, nameOf } from "../yaml-tree.js";
import { filtersOfType, type Slots } from "./recipe.js";

export function leaveCorsToDiscovery(slots: Slots): void {
  const routes = slots.virtualHosts.flatMap((host) => listAt(host, "routes").items.filter(isMap));
  const toDiscovery = routes.filter((route) => route.getIn(["route", "cluster"]) === partCluster("discovery"));
  for (const filter of filtersOfType(slots, "Cors")) {
    const settings = { typed_per_filter_config: { [String(nameOf(filter))]: TURNED_OFF } };
    for (const route of toDiscovery) merge(route, mapOf(settings));
  }
}
