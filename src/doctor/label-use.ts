// Whether a piece of Envoy config reads labels, or removes them.
import { isLabelHeader, LABEL_HEADERS } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { Field } from "./field.js";
import { isForwarded, stringMatches } from "./matching.js";
import type { Filter, Route } from "./model.js";

export const LABELS: readonly string[] = Object.values(LABEL_HEADERS);

const HEADER_IN_FORMAT = new RegExp(`%REQ\\w*\\((?:[\\w:-]+\\?)?(?:${LABELS.join("|")})[?)]`, "i");
const METADATA_IN_FORMAT = `%DYNAMIC_METADATA(${METADATA_NAMESPACE}:`;
/** Where a namespace stands in a metadata matcher, a metadata key and a CEL tree. */
const NAMESPACE_KEY = /^(filter|key|field|string_?value)$/i;

export function readsLabelHeader(config: Field): boolean {
  return [...config.leaves()].some(([, text]) => isLabelHeader(text.toLowerCase()) || HEADER_IN_FORMAT.test(text));
}

function readsLabelMetadata(config: Field): boolean {
  const leaves = [...config.leaves()];
  const namesNamespace = leaves.some(([key, text]) => text === METADATA_NAMESPACE && NAMESPACE_KEY.test(key));
  return leaves.some(
    ([, text]) => (namesNamespace && Object.hasOwn(LABEL_HEADERS, text)) || text.includes(METADATA_IN_FORMAT),
  );
}

/** What the service does with them cannot be seen. Unless told otherwise, a gRPC one gets every header. */
function sendsLabels(authz: Field): boolean {
  const legacy = authz.get("http_service.authorization_request");
  const rules = legacy.get("allowed_headers").isSet ? legacy : authz;
  const sendsHeaders = !authz.get("http_service").isSet || rules.get("allowed_headers").isSet;
  return (
    (sendsHeaders && LABELS.some((name) => isForwarded(rules, name))) ||
    authz.get("metadata_context_namespaces").texts.includes(METADATA_NAMESPACE)
  );
}

/** A rate limit with no actions of its own takes those of its stage from the route and the virtual host. */
function sharedActions({ type, config, overrides }: Filter, levels: readonly Field[]): Field[] {
  const own = [...overrides, config];
  if (!type.endsWith("RateLimit") || own.some((each) => each.get("rate_limits").isSet)) return [];
  const stageOf = (field: Field): number => field.get("stage").number ?? 0;
  const limits = levels.flatMap((level) => level.get("rate_limits").items);
  return limits.filter((limit) => own.some((each) => stageOf(each) === stageOf(limit)));
}

export function readsLabels(guard: Filter, route: Route | undefined): boolean {
  if (guard.type === "ExtAuthz") return sendsLabels(guard.config);
  const actions = sharedActions(guard, route ? [route.action, ...route.levels] : []);
  return [guard.config, ...guard.overrides, ...actions].some(
    (config) => readsLabelHeader(config) || readsLabelMetadata(config),
  );
}

export function matchesOnLabels({ match }: Route): boolean {
  return readsLabelHeader(match.get("headers")) || readsLabelMetadata(match.get("dynamic_metadata"));
}

/** Whether Envoy itself removes every label header on this route. */
export function stripsLabels({ chain, filters, levels }: Route): boolean {
  const early = chain.manager.get("early_header_mutation_extensions").items;
  const mutations = [
    ...early.flatMap((extension) => extension.get("typed_config").unpack().config.get("mutations").items),
    ...filters
      .flatMap(({ type, config, overrides }) => (type === "HeaderMutation" ? [config, ...overrides] : []))
      .flatMap((config) => config.get("mutations.request_mutations").items),
    ...levels.map((level) => new Field({ remove: level.get("request_headers_to_remove").texts })),
  ];
  const removes = (mutation: Field, name: string): boolean =>
    mutation.get("remove").texts.some((each) => each.toLowerCase() === name) ||
    stringMatches(mutation.get("remove_on_match.key_matcher"), name);
  return LABELS.every((name) => mutations.some((mutation) => removes(mutation, name)));
}
