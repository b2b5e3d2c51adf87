// A route must hold its own name, because Waybill's config can change while Envoy's stays.

import { withoutFinalSlash } from "../../base/paths.js";
import { isBuiltIn, targetsOf } from "../../config/config.js";
import { NAME_FILTER } from "../../contract/filters.js";
import { placeOf } from "../../routing/place.js";
import { pathRoutes } from "../../routing/routes.js";
import { backendsBehind } from "../backends.js";
import type { Call } from "../calls.js";
import { ownPath } from "../matching.js";
import type { Route, Spot } from "../model.js";
import { checksName } from "../name-checks.js";
import { carriesCalls, ownerOf, type Survey } from "../survey.js";
import type { Check } from "./check.js";
import { leadsToAgent } from "./discovery.js";

function unchecked(survey: Survey): Spot[] {
  const { config, backends, labelled } = survey;
  // On Kubernetes a cluster's name need not say that it is a part of Waybill, so the path has to.
  const partPaths = new Set(pathRoutes(config).flatMap(({ part, owner, path }) => (part && !owner ? [path] : [])));
  const leadsToBackend = (route: Route): boolean => {
    const path = ownPath(route) ?? "/";
    if (partPaths.has(withoutFinalSlash(path))) return backendsBehind(backends, route).some(({ target }) => target);
    const target = placeOf(config, route.hosts[0] ?? "", path)?.target;
    return (target !== undefined && isBuiltIn(config, target)) || leadsToAgent(survey, route);
  };
  return labelled
    .filter((route) => route.action.isSet && !checksName(route) && leadsToBackend(route))
    .map(({ where }) => ({ where, setting: "no rule on the name" }));
}

/** With no `url`, `waybill envoy-config` gives a name a route that answers 404, on purpose. */
function unrouted({ config, calls, envoy }: Survey): Spot[] {
  if (calls.length === 0 || envoy.unread.length > 0) return [];
  const serves = ({ target, routes }: Call): boolean =>
    routes.some((route) => carriesCalls(route) || (!target.url && ownerOf(config, route) === target));
  const routed = new Set(calls.filter(serves).map(({ target }) => target));
  return targetsOf(config)
    .filter((target) => !routed.has(target))
    .map(({ protocol, name, paths, hosts }) => ({
      where: "every virtual host",
      setting: `no route for ${protocol}.${name} at ${[...paths, ...hosts].join(" or ")}`,
    }));
}

export const NAME_CHECKS: readonly Check[] = [
  {
    level: "warning",
    code: "route_takes_any_name",
    harm: "Once Waybill's config moves, renames or removes this name, requests reach its backend with another label or none.",
    fix: `Print Envoy's config again, or copy the ${NAME_FILTER} filter and this route's rule from waybill envoy-config.`,
    find: unchecked,
  },
  {
    level: "warning",
    code: "name_not_routed",
    harm: "Waybill's config lists this agent or server, and calls to it reach no backend.",
    fix: "Print Envoy's config again, or add a route for it.",
    find: unrouted,
  },
];
