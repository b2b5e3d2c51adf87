// A route must hold its own name, because Waybill's config can change while Envoy's stays.

import { withoutFinalSlash } from "../../base/paths.js";
import { isBuiltIn } from "../../config/config.js";
import { NAME_FILTER } from "../../contract/filters.js";
import { placeOf } from "../../routing/place.js";
import { pathRoutes } from "../../routing/routes.js";
import { backendsBehind } from "../backends.js";
import { ownPath } from "../matching.js";
import type { Route, Spot } from "../model.js";
import { checksName } from "../name-checks.js";
import type { Survey } from "../survey.js";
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

export const NAME_CHECKS: readonly Check[] = [
  {
    level: "warning",
    code: "route_takes_any_name",
    harm: "Once Waybill's config moves, renames or removes this name, requests reach its backend with another label or none.",
    fix: `Print Envoy's config again, or copy the ${NAME_FILTER} filter and this route's rule from waybill envoy-config.`,
    find: unchecked,
  },
];
