// An approval is for one run, so Envoy must send the call once.
import { needsApprovals, type Target, targetsOf } from "../../config/config.js";
import type { Field } from "../field.js";
import { canGetTo } from "../lookup.js";
import { ownPath } from "../matching.js";
import type { Route, Spot } from "../model.js";
import { carriesCalls, ownerOf, type Survey } from "../survey.js";
import { type Check, when } from "./check.js";

/** Those that a call to such a server takes, and those for a path below its own. */
function routesOfApprovedCalls({ config, calls, labelled }: Survey): Route[] {
  const guarded = new Set<Target | undefined>(targetsOf(config).filter(needsApprovals));
  const taken = new Set(calls.flatMap(({ target, routes }) => (guarded.has(target) ? routes : [])));
  const isBelow = (route: Route): boolean =>
    guarded.has(ownerOf(config, route)) && canGetTo(route, ownPath(route) || "/");
  return labelled.filter((route) => carriesCalls(route) && (taken.has(route) || isBelow(route)));
}

/** The most specific level that has this policy decides. */
function policy({ action, levels }: Route, key: string, isOn: (setting: Field) => unknown = () => true): Spot[] {
  const setting = [action, ...levels].map((level) => level.get(key)).find(({ items }) => items.length > 0);
  return setting ? when(isOn(setting), setting, key) : [];
}

function eachRoute(find: (route: Route) => Spot[]): Check["find"] {
  return (survey) => routesOfApprovedCalls(survey).flatMap(find);
}

export const APPROVAL_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "approval_mirrored",
    harm: "Envoy sends a copy of each approved call, with its approval, so the call runs twice.",
    fix: "Remove the mirror, or move it to the routes of servers that have no approvals.",
    find: eachRoute((route) => policy(route, "request_mirror_policies")),
  },
  {
    level: "warning",
    code: "approval_retried",
    harm: "Only the gate's x-envoy-max-retries header keeps Envoy from sending an approved call again.",
    fix: "Remove the policy from the routes of servers that have approvals.",
    find: eachRoute((route) => [
      ...policy(route, "retry_policy", (retry) => retry.get("num_retries").number !== 0),
      ...policy(route, "hedge_policy", (hedge) => hedge.get("hedge_on_per_try_timeout").flag),
    ]),
  },
];
