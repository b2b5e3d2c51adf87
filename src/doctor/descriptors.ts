// The buckets of Envoy's local rate limit. Actions turn a request into a list of keys and values, and a descriptor
// with the same keys counts it. An entry with no value is a wildcard.
import { groupBy } from "../base/group.js";
import { NAME_LABELS } from "../contract/labels.js";
import { type Field, snakeCase } from "./field.js";
import type { Mention } from "./mentions.js";
import type { Route } from "./model.js";
import { labelOf, type Reference, referenceIn } from "./reference.js";

export interface Descriptor {
  readonly field: Field;
  /** Its keys, as one text. */
  readonly keys: string;
  /** Empty for a wildcard. */
  readonly values: readonly string[];
}

/** One filter's config, or one route's. */
export interface Limiter {
  readonly descriptors: readonly Descriptor[];
  /** The lists of actions on the routes where it runs. */
  readonly actionLists: readonly (readonly Field[])[];
}

const DEFAULT_KEYS = new Map([
  ["header_value_match", "header_match"],
  ["query_parameter_value_match", "query_match"],
]);

const asOneText = (keys: readonly (string | undefined)[]): string => JSON.stringify(keys);

/** An action is a mapping with one entry, whose key is its kind. */
function settingsOf(action: Field): { kind: string; settings: Field } {
  const [kind = "", settings = action] = action.entries[0] ?? [];
  return { kind: snakeCase(kind), settings: settings.get("typed_config").unpack().config.or(settings) };
}

export function keysOf(actions: readonly Field[]): string {
  const keyOf = ({ kind, settings }: { kind: string; settings: Field }): string =>
    settings.get("descriptor_key").text ?? DEFAULT_KEYS.get(kind) ?? kind;
  return asOneText(actions.map(settingsOf).map(keyOf));
}

/** Whether its key can be left out, or is one that only an extension knows. */
export function hasUncertainKey(action: Field): boolean {
  const { kind, settings } = settingsOf(action);
  return kind === "extension" || settings.get("skip_if_absent").flag === true;
}

function descriptorOf(field: Field): Descriptor {
  const entries = field.get("entries").items;
  const values = entries.map((entry) => entry.get("value").text ?? "");
  return { field, keys: asOneText(entries.map((entry) => entry.get("key").text)), values };
}

/** A route's config replaces the filter's. One with no actions of its own takes those of the route and virtual host. */
export function limitersOf(routes: readonly Route[]): Limiter[] {
  const found = new Map<unknown, { config: Field; sources: Map<unknown, Field> }>();
  for (const { filters, action, levels } of routes) {
    for (const filter of filters.filter(({ type }) => type === "LocalRateLimit")) {
      const config = filter.overrides[0] ?? filter.config;
      const limiter = found.get(config.identity) ?? { config, sources: new Map() };
      found.set(config.identity, limiter);
      const owners = config.get("rate_limits").isSet ? [config] : [filter.config, action, ...levels];
      for (const source of owners.map((owner) => owner.get("rate_limits")))
        limiter.sources.set(source.identity, source);
    }
  }
  return [...found.values()].map(({ config, sources }) => ({
    descriptors: config.get("descriptors").named("descriptor").map(descriptorOf),
    actionLists: [...sources.values()].flatMap(({ items }) => items.map((limit) => limit.get("actions").items)),
  }));
}

/** The header or metadata whose value becomes the entry's, if it is always that. */
function readBy(action: Field): Reference | undefined {
  const { settings } = settingsOf(action);
  return settings.get("default_value").isSet ? undefined : referenceIn(settings.get("metadata_key").or(settings));
}

/** Each value of a descriptor, as a comparison with the label that its action reads. */
export function mentionsOf({ descriptors, actionLists }: Limiter): Mention[] {
  const readByKeys = new Map<string, (Reference | undefined)[]>();
  for (const actions of actionLists) {
    const references = actions.map(readBy);
    const earlier = readByKeys.get(keysOf(actions)) ?? references;
    // Two lists can fill one key from different labels.
    const agreed = references.map((each, index) => (each?.key === earlier[index]?.key ? each : undefined));
    readByKeys.set(keysOf(actions), agreed);
  }
  return descriptors.flatMap(({ field: { where }, keys, values }) => {
    const references = readByKeys.get(keys) ?? [];
    const server = values[references.findIndex((each) => each && labelOf(each) === NAME_LABELS.mcp)] || undefined;
    return values.flatMap((value, index) => {
      const reference = references[index];
      return reference && value && labelOf(reference) ? [{ ...reference, values: [value], where, server }] : [];
    });
  });
}

function groupedBy(descriptors: readonly Descriptor[], keyOf: (each: Descriptor) => string): Descriptor[][] {
  return [...groupBy(descriptors, (each) => [keyOf(each)]).values()];
}

/** In each group the wildcards stand in the same places, so a pair can be looked up by the values that both have. */
function overlapsBetween(ones: readonly Descriptor[], others: readonly Descriptor[]): [Descriptor, Descriptor][] {
  const shared = ({ values }: Descriptor): string =>
    asOneText(values.filter((_, index) => ones[0]?.values[index] && others[0]?.values[index]));
  const first = new Map(others.toReversed().map((each) => [shared(each), each]));
  return ones.flatMap((one): [Descriptor, Descriptor][] => {
    const other = first.get(shared(one));
    return other && other !== one ? [[one, other]] : [];
  });
}

/** Pairs that one request can meet, the one with fewer wildcards first. */
export function overlapsIn({ descriptors }: Limiter): [narrower: Descriptor, wider: Descriptor][] {
  const wildcards = ({ values }: Descriptor): number => values.filter((value) => !value).length;
  return groupedBy(descriptors, ({ keys }) => keys).flatMap((alike) => {
    const sorted = alike.toSorted((one, other) => wildcards(one) - wildcards(other));
    const groups = groupedBy(sorted, ({ values }) => values.map(Boolean).join());
    return groups.flatMap((ones, index) => groups.slice(index).flatMap((others) => overlapsBetween(ones, others)));
  });
}
