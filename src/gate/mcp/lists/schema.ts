// Conditions as JSON Schema. Keywords are only added or tightened, so nothing passes that the server's schema refuses.
import type { Condition } from "../../../config/policy.js";
import { arrayText, itemsOf, membersOf, objectText } from "../../../envelope/json-text.js";
import { isObject } from "../../../envelope/parsed.js";
import { hasParallelList } from "../../../mcp/schema-order.js";
import { referred } from "../../../mcp/tool-arguments.js";
import { matchesPattern, underPattern } from "./patterns.js";

type Keyword = readonly [name: string, value: unknown];
type Schema = Map<string, string>;

/** For one value. A pattern that has no exact form in JSON Schema is left to the words. */
function keywordsOf({ in: values, matches, under, min, max }: Condition): Keyword[] {
  const all: Keyword[] = [
    // The keywords below let a value of any other type pass.
    ["type", (matches ?? under) === undefined ? undefined : "string"],
    ["type", (min ?? max) === undefined ? undefined : "number"],
    ["enum", values],
    ["pattern", under === undefined ? undefined : underPattern(under)],
    ["pattern", matches === undefined ? undefined : matchesPattern(matches)],
    ["minimum", min],
    ["maximum", max],
  ];
  return all.filter(([, value]) => value !== undefined);
}

function anyOf(branches: readonly (readonly Keyword[])[]): Keyword {
  const distinct = new Set(branches.map((keywords) => withKeywords("{}", keywords)));
  return ["anyOf", [...distinct].map((branch): unknown => JSON.parse(branch))];
}

/** What a value has if it meets any one of the conditions. */
function keywordsOfAny(alternatives: readonly Condition[]): Keyword[] {
  const each = alternatives.map(keywordsOf);
  if (new Set(each.map((keywords) => JSON.stringify(keywords))).size === 1) return each[0] ?? [];
  const areAllLists = each.every((keywords) => keywords.every(([name]) => name === "enum"));
  if (areAllLists) return [["enum", [...new Set(alternatives.flatMap((condition) => condition.in ?? []))]]];
  return [anyOf(each)];
}

function commonType(theirs: readonly unknown[], ours: unknown): string | undefined {
  const type = [ours, ours === "number" ? "integer" : ours].find((each) => theirs.includes(each));
  return type === undefined ? undefined : JSON.stringify(type);
}

/** Whether another keyword counts on this one as it is. In draft 4, `exclusiveMaximum: true` changes `maximum`. */
function isCountedOn(schema: Schema, name: string): boolean {
  if (name === "enum") return hasParallelList(schema.keys());
  return schema.get(name.replace(/^m/, "exclusiveM")) === "true";
}

/** The one value of a keyword that says both what the server wrote and `ours`. Undefined if there is none. */
function joined(theirs: string, [name, ours]: Keyword): string | undefined {
  if (name === "maximum") return Number(theirs) <= Number(ours) ? theirs : String(ours);
  if (name === "minimum" || name === "minItems") return Number(theirs) >= Number(ours) ? theirs : String(ours);
  if (name === "type") return commonType([JSON.parse(theirs)].flat(), ours);
  if (name !== "enum" || !Array.isArray(ours)) return undefined;
  const both = itemsOf(theirs).filter((item) => ours.includes(JSON.parse(item)));
  // Validators refuse an empty enum.
  return both.length > 0 ? arrayText(both) : undefined;
}

function add(schema: Schema, keyword: Keyword): void {
  const [name, value] = keyword;
  const theirs = schema.get(name);
  const json = theirs === undefined ? JSON.stringify(value) : joined(theirs, keyword);
  if (json !== undefined && !isCountedOn(schema, name)) schema.set(name, json);
  else schema.set("allOf", arrayText([...itemsOf(schema.get("allOf") ?? ""), JSON.stringify({ [name]: value })]));
}

function withKeywords(json: string, keywords: readonly Keyword[]): string {
  const schema = membersOf(json);
  for (const keyword of keywords) add(schema, keyword);
  return objectText(schema);
}

const NOT_EMPTY: readonly Keyword[] = [
  ["type", "array"],
  ["minItems", 1],
];
/** A server chooses how deep its schemas nest. */
const MAX_FOLLOWED = 200;
const TYPES = ["array", "string", "number", "boolean"];

/** Which of `TYPES` a schema may take, at most. No condition is met by an object or by null. */
function typesOf(schema: unknown, root: unknown, seen: Set<unknown> = new Set()): string[] {
  if (!isObject(schema) || seen.has(schema) || seen.size > MAX_FOLLOWED) return TYPES;
  seen.add(schema);
  const inner = (each: unknown): string[] => typesOf(each, root, seen);
  const { type = TYPES, enum: values, $ref, allOf } = schema;
  const limits: unknown[][] = [
    [type].flat().map((each) => (each === "integer" ? "number" : each)),
    Array.isArray(values) ? values.map((each) => (Array.isArray(each) ? "array" : typeof each)) : TYPES,
    inner(referred(root, $ref)),
    ...(Array.isArray(allOf) ? allOf.map(inner) : []),
    ...[schema.anyOf, schema.oneOf].map((branches) => (Array.isArray(branches) ? branches.flatMap(inner) : TYPES)),
  ];
  return TYPES.filter((each) => limits.every((limit) => limit.includes(each)));
}

/** A whole list must meet one and the same condition. */
function listKeywords(condition: Condition): Keyword[] {
  return [...NOT_EMPTY, ["items", JSON.parse(withKeywords("{}", keywordsOf(condition)))]];
}

/** The schema of one argument, which must also meet one of `alternatives`. `root` is the schema that it is a part of. */
export function narrowed(property: string, alternatives: readonly Condition[], root: unknown): string {
  const types = typesOf(JSON.parse(property), root);
  if (!types.includes("array")) return withKeywords(property, keywordsOfAny(alternatives));

  const schema = membersOf(property);
  const items = schema.get("items");
  const [only, ...others] = alternatives;
  if (only && others.length === 0 && types.length === 1 && items?.startsWith("{") && !schema.has("prefixItems")) {
    schema.set("items", withKeywords(items, keywordsOf(only)));
    return withKeywords(objectText(schema), NOT_EMPTY);
  }
  const forms = types.length === 1 ? [listKeywords] : [keywordsOf, listKeywords];
  return withKeywords(property, [anyOf(forms.flatMap((form) => alternatives.map(form)))]);
}
