// Many servers build a schema's lists from sets, so their order changes at each start and means nothing.
import { isObject } from "../envelope/parsed.js";

type Tidy = (value: unknown) => unknown;

export function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

/** A keyword such as `enumNames` or `x-enum-descriptions` goes by the places in `enum`. */
export function hasParallelList(keywords: Iterable<string>): boolean {
  return [...keywords].some((keyword) => keyword !== "enum" && /enum/i.test(keyword));
}

/** Its items must have their keys sorted. */
function asSet(value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  const texts = value.map((item): [string, unknown] => [JSON.stringify(item), item]);
  return texts.sort(([one], [other]) => Number(one > other) - Number(one < other)).map(([, item]) => item);
}

export function mapMembers(value: unknown, tidy: (member: unknown, key: string) => unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, tidy(member, key)]));
}

const each = (keywords: string, tidy: Tidy): [string, Tidy][] => keywords.split(" ").map((keyword) => [keyword, tidy]);

/** Gives a schema, whose keys are sorted, one order. Data such as a `default` keeps its own. */
function tidier(sortsBranches: boolean): Tidy {
  const schemas: Tidy = (value) => (Array.isArray(value) ? value.map(schema) : schema(value));
  const byKeyword = new Map<string, Tidy>([
    ...each("required type enum", asSet),
    ...each("allOf anyOf oneOf", (value) => (sortsBranches ? asSet(schemas(value)) : schemas(value))),
    ...each("items prefixItems additionalItems unevaluatedItems contains contentSchema", schemas),
    ...each("additionalProperties unevaluatedProperties propertyNames not if then else", schemas),
    ...each("properties patternProperties $defs definitions dependentSchemas", (value) => mapMembers(value, schema)),
    ...each("dependentRequired dependencies", (value) => mapMembers(value, (member) => asSet(schema(member)))),
  ]);
  function schema(value: unknown): unknown {
    return mapMembers(value, (member, keyword) => {
      const isFixed = keyword === "enum" && hasParallelList(Object.keys(Object(value)));
      return isFixed ? member : (byKeyword.get(keyword)?.(member) ?? member);
    });
  }
  return schema;
}

const TIDY = { all: tidier(true), butBranches: tidier(false) };

/** `schema` must have its keys sorted. A `$ref` can name a branch by its place, and then the places count. */
export function inOneOrder(schema: unknown): unknown {
  const pointsAtBranch = /"\$ref":"[^"]*\/(allOf|anyOf|oneOf)\/\d/.test(JSON.stringify(schema));
  return pointsAtBranch ? TIDY.butBranches(schema) : TIDY.all(schema);
}
