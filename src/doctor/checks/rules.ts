// Rules, routes and logs that would read the client's labels in place of Waybill's.

import { GUARD_TYPES } from "../../contract/filters.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { matchesOnLabels, readsLabelHeader, readsLabels } from "../label-use.js";
import { plainRouteFor } from "../lookup.js";
import { ownPath } from "../matching.js";
import type { Chain, Filter, Route, Spot } from "../model.js";
import { processorsIn } from "../processors.js";
import type { Survey, Use } from "../survey.js";
import { type Check, switchedOn, when } from "./check.js";

function earlyReaders({ earlier, route }: Use): Spot[] {
  return earlier.flatMap((filter) =>
    when(
      GUARD_TYPES.includes(filter.type) && readsLabels(filter, route),
      filter.config,
      `${filter.type} before the label filter`,
    ),
  );
}

function staleRoutes({ envoy, labels }: Survey): Spot[] {
  const routedByLabel = new Set(envoy.routes.filter(matchesOnLabels).map(({ chain }) => chain));
  return labels
    .filter(({ chain }) => routedByLabel.has(chain))
    .flatMap(({ filter }) => {
      const action = filter.config.get("route_cache_action").choice(["DEFAULT", "CLEAR", "RETAIN"]);
      const retains = when(action === "RETAIN", filter.config, "route_cache_action: RETAIN");
      return [...retains, ...switchedOn(filter, "disable_clear_route_cache")];
    });
}

/** What the first route settles for good: which guards run, and the settings of those before the label filter. */
function settled({ filters }: Route): Map<string, string> {
  const { label } = processorsIn(filters);
  const position = label ? filters.indexOf(label) : -1;
  const settingsOf = ({ overrides }: Filter): string => String(overrides.map((each) => [...each.leaves()].sort()));
  return new Map(
    filters.flatMap((filter, index) =>
      GUARD_TYPES.includes(filter.type) ? [[filter.name, index < position ? settingsOf(filter) : ""] as const] : [],
    ),
  );
}

function switchesGuards(route: Route): Spot[] {
  const plain = plainRouteFor(route, ownPath(route) ?? "/");
  if (!plain || !processorsIn(plain.filters).label) return [];
  const own = settled(route);
  const usual = settled(plain);
  const differing = [...own.keys(), ...usual.keys()].filter((name) => own.get(name) !== usual.get(name));
  return differing.map((name) => ({ where: route.where, setting: `typed_per_filter_config ${JSON.stringify(name)}` }));
}

function headerLogs({ listener, manager }: Chain): Spot[] {
  const logs = [listener, manager].flatMap((owner) => owner.get("access_log").named("access log"));
  return [
    ...logs.flatMap((log) => when(readsLabelHeader(log), log, "access_log")),
    ...when(readsLabelHeader(manager.get("tracing")), manager, "tracing.custom_tags"),
  ];
}

export const RULE_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "labels_read_early",
    harm: "The filter decides before the labels are set, so it sees forged ones or none.",
    fix: "Move it after the label filter. If an ext_authz service needs no labels, hide them with disallowed_headers.",
    find: ({ labels }) => labels.flatMap(earlyReaders),
  },
  {
    level: "error",
    code: "route_cache_kept",
    harm: "A route matches on a label, and Envoy keeps the route that it picked from the client's headers.",
    fix: "Remove the setting, so that Envoy picks the route again once the labels are set.",
    find: staleRoutes,
  },
  {
    level: "error",
    code: "label_route_switches_filter",
    harm: "The client's own headers pick the first route, which settles this filter, so a client can dodge it.",
    fix: "Run the filter after the label filter, on both this route and the one that the path takes otherwise.",
    find: ({ on }) => on.filter((route) => !route.isUpgrade && matchesOnLabels(route)).flatMap(switchesGuards),
  },
  {
    level: "warning",
    code: "log_reads_headers",
    harm: "When Envoy ends a request before Waybill has answered, the client's forged labels are recorded.",
    fix: `Read the metadata, as in %DYNAMIC_METADATA(${METADATA_NAMESPACE}:a2a_method)%.`,
    find: ({ labels }) => [...new Set(labels.map(({ chain }) => chain))].flatMap(headerLogs),
  },
];
