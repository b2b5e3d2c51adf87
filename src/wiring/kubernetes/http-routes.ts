// Waybill's routes in the Gateway API, which ranks exact paths first and then longer prefixes, as the labeller does.
import { isIP } from "node:net";
import { InputError } from "../../base/errors.js";
import { withoutFinalSlash } from "../../base/paths.js";
import { quoteRegex } from "../../base/regex.js";
import type { Config } from "../../config/config.js";
import { LABEL_HEADERS, NAME_LABELS } from "../../contract/labels.js";
import { addressOf, type Backend } from "../../routing/backend.js";
import { isNotFound, type Route } from "../../routing/routes.js";
import { hostPattern } from "../matchers.js";
import type { Message } from "../message.js";
import type { PlannedRoute } from "../plan.js";
import { type Outside, placeBackend, type Reference, serviceReference, waybillService } from "./backends.js";
import { GATEWAY_API, type Installation, type Resource, type Service } from "./resource.js";
import { ownerOf, type RouteGroup } from "./route-groups.js";

/** The Gateway API's limit on the rules, and on the hostnames, of one HTTPRoute. */
const MOST_ITEMS = 16;
/** The label of an HTTPRoute whose paths are neither MCP nor A2A. */
export const OUT_OF_SCOPE = "waybill/out-of-scope";

type HeaderMatch = { readonly name: string; readonly type?: "RegularExpression"; readonly value: string };
type RuleMatch = {
  readonly path: { readonly type: "Exact" | "PathPrefix"; readonly value: string };
  readonly headers?: readonly HeaderMatch[];
};
type PathRewrite =
  | { readonly type: "ReplaceFullPath"; readonly replaceFullPath: string }
  | { readonly type: "ReplacePrefixMatch"; readonly replacePrefixMatch: string };

const GRPC: HeaderMatch = { name: "content-type", type: "RegularExpression", value: "application/grpc([+;].*)?" };

/** What the Gateway API leaves to each platform. */
export interface Dialect {
  outside(backend: Outside): Reference;
  /** The filter of a rule that Envoy answers itself, with the route's document or else a 404. */
  answer?(route: Route): Reference;
  /** For a platform whose rules check the name by matching its label header. */
  readonly nameMatching?: NameMatching;
}

interface NameMatching {
  /** The filters of the rule that answers a request with another label, or none. */
  readonly refusal: readonly Message[];
  /** A filter that rewrites the path by a regular expression. */
  regexRewrite(name: string, pattern: string, substitution: string): Reference;
}

/** The header match for the owner's label. Discovery needs none: it finds the agent by Waybill's own config. */
function nameMatch(route: Route): HeaderMatch | undefined {
  const { owner } = route;
  if (!owner || isNotFound(route) || route.part === "discovery") return undefined;
  return { name: LABEL_HEADERS[NAME_LABELS[owner.protocol]], value: owner.name };
}

function matchOf({ match, path, backend }: Route, label?: HeaderMatch): RuleMatch {
  const headers = [backend?.grpc ? GRPC : undefined, label].filter((header) => header !== undefined);
  return {
    path:
      match === "path" ? { type: "Exact", value: path } : { type: "PathPrefix", value: withoutFinalSlash(path) || "/" },
    headers: headers.length > 0 ? headers : undefined,
  };
}

function onHosts(match: RuleMatch, hosts: readonly string[]): RuleMatch {
  if (hosts.length === 0) return match;
  const host: HeaderMatch = { name: "host", type: "RegularExpression", value: hostPattern(hosts) };
  return { ...match, headers: [...(match.headers ?? []), host] };
}

function rewriteOf({ name, match, path, rewrite }: Route): PathRewrite | undefined {
  if (rewrite === undefined || rewrite === path) return undefined;
  if (match === "path") return { type: "ReplaceFullPath", replaceFullPath: rewrite };
  if (path === "/") {
    throw new InputError(
      `${name}: gateways drop a slash when they rewrite the path /; give it a longer path, or a host`,
    );
  }
  return { type: "ReplacePrefixMatch", replacePrefixMatch: withoutFinalSlash(rewrite) || "/" };
}

const FROM_ROUTE = { group: GATEWAY_API, kind: "HTTPRoute" };

interface Rule {
  readonly rule: {
    readonly filters?: readonly Message[];
    readonly backendRefs?: Message[];
    readonly timeouts?: Message;
  };
  readonly needs: readonly Resource[];
}

function backendRule(route: Route, backend: Backend, installation: Installation, dialect: Dialect): Rule {
  const placed = placeBackend(installation, backend);
  const { ref, needs } =
    "host" in placed ? dialect.outside(placed) : serviceReference(installation, placed, FROM_ROUTE);
  const host = addressOf(backend.url).host.replace(/\.$/, "");
  // The Gateway API cannot rewrite to an IP address.
  const urlRewrite = { hostname: isIP(host) ? undefined : host, path: rewriteOf(route) };
  const filters = urlRewrite.hostname || urlRewrite.path ? [{ type: "URLRewrite", urlRewrite }] : undefined;
  return { rule: { filters, backendRefs: [ref], timeouts: { request: "0s" } }, needs };
}

function partRule(route: Route, service: Service, installation: Installation): Rule {
  const { ref, needs } = serviceReference(installation, service, FROM_ROUTE);
  const path = rewriteOf(route);
  const filters = path && [{ type: "URLRewrite", urlRewrite: { path } }];
  return { rule: { filters, backendRefs: [ref], timeouts: route.outOfScope ? undefined : { request: "0s" } }, needs };
}

function withHeaderChanges({ rule, needs }: Rule, { headerChanges }: PlannedRoute): Rule {
  const remove = [...new Set(headerChanges.flatMap((change) => change.remove ?? []))];
  if (remove.length === 0) return { rule, needs };
  const filter = { type: "RequestHeaderModifier", requestHeaderModifier: { remove } };
  return { rule: { ...rule, filters: [...(rule.filters ?? []), filter] }, needs };
}

interface MatchedRule extends Rule {
  readonly matches: readonly RuleMatch[];
}

/** Frees a place in a full HTTPRoute. A prefix rewrite allows one match, so two prefixes share a rule by a regex. */
function sharedRule(
  name: string,
  pair: readonly [PlannedRoute, PlannedRoute],
  ruleOf: (route: PlannedRoute) => Rule,
  nameMatching: NameMatching,
): MatchedRule {
  const [first] = pair;
  const prefixes = pair.map(({ path }) => quoteRegex(withoutFinalSlash(path)));
  const substitution = `${withoutFinalSlash(first.rewrite ?? "")}\\1`;
  const rewrite = nameMatching.regexRewrite(name, `^(?:${prefixes.join("|")})(/|$)`, substitution);
  const { rule, needs } = ruleOf({ ...first, rewrite: undefined });
  return {
    matches: pair.map((route) => matchOf(route, nameMatch(route))),
    rule: { ...rule, filters: [...(rule.filters ?? []), rewrite.ref] },
    needs: [...needs, ...rewrite.needs],
  };
}

/**
 * A request has no label when Envoy first routes it, so it starts on the refusing rule, and moves once it is labelled.
 * The first route settles which filters run, so that rule must be in the same HTTPRoute, under the same policies.
 */
function nameMatchingRules(
  { name, routes }: RouteGroup,
  ruleOf: (route: PlannedRoute) => Rule,
  nameMatching: NameMatching,
): MatchedRule[] {
  const matched = (route: PlannedRoute): MatchedRule => ({
    matches: [matchOf(route, nameMatch(route))],
    ...ruleOf(route),
  });
  const checked = routes.filter(nameMatch);
  if (checked.length === 0) return routes.map(matched);
  const refusing = {
    matches: checked.map((route) => matchOf(route)),
    rule: { filters: nameMatching.refusal },
    needs: [],
  };
  const [one, other] = checked.filter(({ match }) => match !== "path");
  if (routes.length < MOST_ITEMS || !one || !other) return [...routes.map(matched), refusing];
  const rest = routes.filter((route) => route !== one && route !== other);
  return [sharedRule(name, [one, other], ruleOf, nameMatching), ...rest.map(matched), refusing];
}

export function httpRoute(config: Config, installation: Installation, group: RouteGroup, dialect: Dialect): Resource[] {
  const { name, hostnames, matchedHosts, routes } = group;
  if (Math.max(routes.length, hostnames.length) > MOST_ITEMS) {
    throw new InputError(`${name}: an HTTPRoute holds ${MOST_ITEMS} rules or hosts; give it fewer paths or hosts`);
  }
  const ruleOf = (route: PlannedRoute): Rule => {
    const { part, backend } = route;
    if (part)
      return withHeaderChanges(partRule(route, waybillService(part, config, installation), installation), route);
    if (backend) return withHeaderChanges(backendRule(route, backend, installation, dialect), route);
    const answer = dialect.answer?.(route);
    return { rule: { filters: answer && [answer.ref] }, needs: answer?.needs ?? [] };
  };
  const rules = dialect.nameMatching
    ? nameMatchingRules(group, ruleOf, dialect.nameMatching)
    : routes.map((route) => ({ matches: [matchOf(route)], ...ruleOf(route) }));
  const spec = {
    parentRefs: [{ name: installation.gateway }],
    hostnames: hostnames.length > 0 ? hostnames : undefined,
    rules: rules.map(({ matches, rule }) => ({
      matches: matches.map((match) => onHosts(match, matchedHosts)),
      ...rule,
    })),
  };
  const why = routes.every(isNotFound) ? "A labelled 404, so that no wider route takes these paths." : undefined;
  const labels = routes.every(({ outOfScope }) => outOfScope) ? { [OUT_OF_SCOPE]: "true" } : undefined;
  const route = { why, apiVersion: `${GATEWAY_API}/v1`, kind: "HTTPRoute", name, labels, spec, owner: ownerOf(group) };
  return [...rules.flatMap(({ needs }) => needs), route];
}
