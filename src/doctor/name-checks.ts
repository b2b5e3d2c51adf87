// Whether a route forwards only the requests that are labelled with one name.
import { LABEL_HEADERS, NAME_LABELS } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import type { Field } from "./field.js";
import { conditionsOf, routesFor } from "./lookup.js";
import type { Filter, Route } from "./model.js";
import { processorsIn } from "./processors.js";

const KEYS: readonly string[] = Object.values(NAME_LABELS);
const HEADERS: readonly string[] = Object.values(NAME_LABELS).map((label) => LABEL_HEADERS[label]);

function isNameHeader(matcher: Field): boolean {
  const exact = matcher.get("string_match.exact").or(matcher.get("exact_match"));
  return HEADERS.includes(matcher.name.toLowerCase()) && exact.isSet && !matcher.get("invert_match").flag;
}

function isNameMetadata(matcher: Field): boolean {
  const key = matcher.get("path").items[0]?.get("key").text ?? "";
  const isLabel = matcher.get("filter").text === METADATA_NAMESPACE && KEYS.includes(key);
  return isLabel && matcher.get("value.string_match.exact").isSet && !matcher.get("invert").flag;
}

/** An RBAC principal or permission that holds for one name only. */
function isOneName(rule: Field): boolean {
  const metadata = rule.get("sourced_metadata.metadata_matcher").or(rule.get("metadata"));
  return isNameMetadata(metadata) || isNameHeader(rule.get("header"));
}

function deniesOtherNames(policy: Field): boolean {
  const isUnconditional = !policy.get("condition").isSet && !policy.get("checked_condition").isSet;
  const coversAll = policy.get("permissions").items.some((permission) => permission.get("any").flag);
  return isUnconditional && coversAll && policy.get("principals").items.some((each) => isOneName(each.get("not_id")));
}

/** A route's rules replace the filter's. */
function enforcesOneName({ type, conditional, config, overrides }: Filter): boolean {
  if (type !== "RBAC" || conditional) return false;
  const rules = (overrides[0]?.get("rbac") ?? config).get("rules");
  const denies = rules.get("action").choice(["ALLOW", "DENY", "LOG"]) === "DENY";
  return denies && rules.get("policies").values.some(deniesOtherNames);
}

function matchesOneName({ match }: Route): boolean {
  return match.get("headers").items.some(isNameHeader) || match.get("dynamic_metadata").items.some(isNameMetadata);
}

/** By its match, as on Envoy Gateway, or by a rule that runs after the label filter, as on Envoy and Istio. */
export function checksName(route: Route): boolean {
  const { label } = processorsIn(route.filters);
  const later = label ? route.filters.slice(route.filters.indexOf(label) + 1) : [];
  return matchesOneName(route) || later.some(enforcesOneName);
}

/** The first route beside `site` that takes `path` once the request has its name. */
export function labelledRouteFor(site: Route, path: string, name: string): Route | undefined {
  const asksOnlyName = (route: Route): boolean => matchesOneName(route) && route.match.get("headers").items.length <= 1;
  return routesFor(site, path, name).find((route) => conditionsOf(route.match).length === 0 || asksOnlyName(route));
}
