// Follows an ordinary call to each listed agent and server through the routes.
import { type Config, type Target, targetsOf } from "../config/config.js";
import { type Label, NAME_LABELS } from "../contract/labels.js";
import { PUBLIC_METHODS } from "../contract/names.js";
import { hostOf } from "../routing/place.js";
import { METHOD_LABELS } from "../wiring/matchers.js";
import type { Field } from "./field.js";
import { conditionsOf, routesFor } from "./lookup.js";
import { stringMatches } from "./matching.js";
import type { Matching, Route } from "./model.js";
import { labelOf, referenceIn, stringMatcherOf, valueMatchersOf } from "./reference.js";

export interface Call {
  readonly target: Target;
  readonly path: string;
  /** Those that it may take. Which one it does can depend on its method, its tool or a header. */
  readonly routes: readonly Route[];
}

type Named = Pick<Target, "protocol" | "name">;

/** Undefined where it depends on the call. */
type Outcome = boolean | undefined;

/** What the label of a call that needs a token can be: absent, one value, or any but those of public calls. */
function labelOn({ protocol, name }: Named, label: Label): { isPresent: Outcome; value?: string } {
  if (!label.startsWith(protocol)) return { isPresent: false };
  if (label === NAME_LABELS[protocol]) return { isPresent: true, value: name };
  return { isPresent: label === "mcp_toolname" || label === "mcp_promptname" ? undefined : true };
}

function comparison(matcher: Field, target: Named): Outcome {
  const reference = referenceIn(matcher);
  const label = reference && labelOf(reference);
  if (!label) return undefined;
  const { isPresent, value } = labelOn(target, label);
  const texts = [
    stringMatcherOf(matcher),
    ...valueMatchersOf(matcher.get("value")).map((each) => each.get("string_match")),
  ];
  if (!texts.some(({ isSet }) => isSet)) {
    const wanted = matcher.get("present_match").or(matcher.get("value.present_match")).flag ?? true;
    return isPresent === undefined ? undefined : isPresent === wanted;
  }
  if (isPresent === false) return false;
  if (value !== undefined) return texts.some((each) => stringMatches(each, value));
  return isPublicOnly(label, reference.values, target) ? false : undefined;
}

function isPublicOnly(label: Label, values: readonly string[], { protocol }: Named): boolean {
  const isPublic = (value: string): boolean => PUBLIC_METHODS[protocol].includes(value);
  return label === METHOD_LABELS[protocol] && values.length > 0 && values.every(isPublic);
}

/** Whether a match takes the target's calls, given that it takes their path. Public cards and OPTIONS do not count. */
export function takesCalls(match: Field, target: Named): Outcome {
  const outcomes = [...match.get("headers").items, ...match.get("dynamic_metadata").items].map((matcher) => {
    const outcome = comparison(matcher, target);
    return outcome !== undefined && matcher.get("invert_match").or(matcher.get("invert")).flag ? !outcome : outcome;
  });
  if (outcomes.includes(false)) return false;
  const hasOthers = conditionsOf(match).some((key) => key !== "headers" && key !== "dynamic_metadata");
  return hasOthers || outcomes.includes(undefined) ? undefined : true;
}

/** Those of `candidates` that a call to the target may get to. None gets past one that takes them all. */
export function reachedBy<Item extends Matching>(target: Target, candidates: readonly Item[]): Item[] {
  const reached: Item[] = [];
  let last: Field | undefined;
  for (const item of candidates) {
    // The ways through one route share a match.
    if (last && item.match !== last) break;
    const outcome = takesCalls(item.match, target);
    if (outcome !== false) reached.push(item);
    if (outcome) last = item.match;
  }
  return reached;
}

/** One for each of a target's paths on each virtual host that no target owns, and one for each host that it owns. */
export function callsOf(config: Config, routes: readonly Route[]): Call[] {
  const sites = [...new Map(routes.map((route) => [route.siblings, route])).values()];
  const ownerOf = (host: string): Target | undefined => config.hosts.get(hostOf(host).toLowerCase());
  const callOn = (site: Route, target: Target, path: string): Call => ({
    target,
    path,
    routes: reachedBy(target, routesFor(site, path, target.name)),
  });
  return sites.flatMap((site) => {
    const owners = new Set(site.hosts.flatMap((host) => ownerOf(host) ?? []));
    const byPath = site.hosts.every(ownerOf) ? [] : targetsOf(config);
    return [
      ...[...owners].map((target) => callOn(site, target, target.basePath || "/")),
      ...byPath.flatMap((target) => target.paths.map((path) => callOn(site, target, path || "/"))),
    ];
  });
}
