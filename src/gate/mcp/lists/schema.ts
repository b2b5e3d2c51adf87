// Conditions as JSON Schema. Keywords are only added or tightened, so nothing passes that the server's schema refuses.
import type { Condition } from "../../../config/policy.js";
import { arrayText, itemsOf, membersOf, objectText } from "../../../envelope/json-text.js";
import { isObject } from "../../../envelope/parsed.js";
import { matchesPattern, underPattern } from "./patterns.js";

type Keyword = readonly [name: string, value: unknown];
type Schema = Map<string, string>;

/** For one value. A pattern that has no exact form in JSON Schema is left to the words. */
function keywordsOf({ in: values, matches, under, min, max }: Condition): Keyword[] {
  const all: Keyword[] = [
    ["enum", values],
    ["pattern", under === undefined ? undefined : underPattern(under)],
    ["pattern", matches === undefined ? undefined : matchesPattern(matches)],
    ["minimum", min],
    ["maximum", max],
  ];
  return all.filter(([, value]) => value !== undefined);
}

/** What a value has if it meets any one of the conditions. */
function keywordsOfAny(alternatives: readonly Condition[]): Keyword[] {
  const each = alternatives.map(keywordsOf);
  const branches = new Set(each.map((keywords) => withKeywords("{}", keywords)));
  if (branches.size === 1) return each[0] ?? [];
  if (branches.has("{}")) return [];
  const areAllLists = each.every((keywords) => keywords.every(([name]) => name === "enum"));
  if (areAllLists) return [["enum", [...new Set(alternatives.flatMap((condition) => condition.in ?? []))]]];
  return [["anyOf", [...branches].map((branch): unknown => JSON.parse(branch))]];
}

/** The one value of a keyword that says both what the server wrote and `ours`. Undefined if there is none. */
function joined(theirs: string, [name, ours]: Keyword): string | undefined {
  if (name === "maximum") return Number(theirs) <= Number(ours) ? theirs : String(ours);
  if (name === "minimum" || name === "minItems") return Number(theirs) >= Number(ours) ? theirs : String(ours);
  if (name !== "enum" || !Array.isArray(ours)) return undefined;
  const both = itemsOf(theirs).filter((item) => ours.includes(JSON.parse(item)));
  // Validators refuse an empty enum.
  return both.length > 0 ? arrayText(both) : undefined;
}

function add(schema: Schema, keyword: Keyword): void {
  const [name, value] = keyword;
  const theirs = schema.get(name);
  const json = theirs === undefined ? JSON.stringify(value) : joined(theirs, keyword);
  if (json !== undefined) schema.set(name, json);
  else schema.set("allOf", arrayText([...itemsOf(schema.get("allOf") ?? ""), JSON.stringify({ [name]: value })]));
}

function withKeywords(json: string, keywords: readonly Keyword[]): string {
  const schema = membersOf(json);
  for (const keyword of keywords) add(schema, keyword);
  return objectText(schema);
}

/** The types that a schema takes, with undefined for one that it does not name. Pydantic names them under `anyOf`. */
function typesOf(schema: unknown): unknown[] {
  if (!isObject(schema)) return [undefined];
  if (!Array.isArray(schema.anyOf) || schema.type !== undefined) return [schema.type].flat();
  return schema.anyOf.flatMap((branch) => (isObject(branch) ? branch.type : undefined));
}

/** The schema of one argument, which must also meet one of `alternatives`. Unchanged if its type is not plain. */
export function narrowed(property: string, alternatives: readonly Condition[]): string {
  const keywords = keywordsOfAny(alternatives);
  const types = typesOf(JSON.parse(property));
  if (types.includes(undefined)) return property;
  if (!types.includes("array")) return withKeywords(property, keywords);

  const schema = membersOf(property);
  const items = schema.get("items");
  add(schema, ["minItems", 1]);
  if (items?.startsWith("{")) schema.set("items", withKeywords(items, keywords));
  return objectText(schema);
}
