// A `$ref` makes one part of a schema stand for another. An edit for one argument must not reach the others through it.
import { itemsOf, JSON_STRING, membersOf, objectText, withMember } from "../../../envelope/json-text.js";
import { pointerOf } from "../../../mcp/tool-arguments.js";

/** In valid JSON: a string, with the string that is its value if it is a key. */
const STRING_OR_MEMBER = new RegExp(String.raw`(${JSON_STRING})(?:\s*:\s*(${JSON_STRING}))?`, "g");
const DEFINITIONS = ["$defs", "definitions"];
/** These belong to the whole document, so no copy of a part may have them. */
const OF_DOCUMENT = ["$schema", "$id", ...DEFINITIONS];
const ANCHORS = ["$id", "$anchor", "$dynamicAnchor"];
const ANNOTATIONS = ["title", "description"];

function textMembers(json: string): [key: string, value: string][] {
  return [...json.matchAll(STRING_OR_MEMBER)].flatMap(([, key = "", value]): [string, string][] =>
    value ? [[JSON.parse(key), JSON.parse(value)]] : [],
  );
}

/** Whether each reference is a pointer from the top. Only then can a part be copied and still mean the same. */
export function hasOnlyPointers(schema: string): boolean {
  const members = textMembers(schema);
  const references = members.filter(([key]) => /^\$(ref|dynamicRef|recursiveRef)$/.test(key));
  const anchors = members.filter(([key]) => ANCHORS.includes(key)).length - Number(membersOf(schema).has("$id"));
  return references.every(([key, value]) => key === "$ref" && anchors === 0 && pointerOf(value));
}

/** Whether it has a say on the members that it does not name. */
export function isClosed(schema: ReadonlyMap<string, string>): boolean {
  return ["additionalProperties", "unevaluatedProperties"].some((name) => (schema.get(name) ?? "true") !== "true");
}

function asPart(schema: string): string {
  return schema.startsWith("{")
    ? objectText([...membersOf(schema)].filter(([key]) => !OF_DOCUMENT.includes(key)))
    : schema;
}

/** A copy of what `reference`, which is JSON text, leads to. */
export function copyOfReferred(root: string, reference: string): string | undefined {
  const inside = (json: string | undefined, key: string): string | undefined =>
    json?.startsWith("[") ? itemsOf(json)[Number(key)] : membersOf(json ?? "").get(key);
  const target = pointerOf(JSON.parse(reference))?.reduce(inside, root);
  return target && asPart(target);
}

/** Whatever refers to the top of the schema, or into these arguments, refers to an unedited copy instead. */
function detached(schema: string, names: readonly string[]): string {
  const taken = membersOf(membersOf(schema).get("$defs") ?? "");
  let copy = "unedited";
  while (taken.has(copy)) copy += "_";
  const repointed = schema.replace(STRING_OR_MEMBER, (text, key: string, value: string | undefined) => {
    const reference: unknown = value && JSON.parse(key) === "$ref" && JSON.parse(value);
    const [keyword = "", name] = pointerOf(reference) ?? DEFINITIONS;
    const isSafe = DEFINITIONS.includes(keyword) || (keyword === "properties" && !names.includes(name ?? ""));
    return isSafe ? text : `${key}:${JSON.stringify(String(reference).replace("#", () => `#/$defs/${copy}`))}`;
  });
  return repointed === schema ? schema : withMember(repointed, ["$defs", copy], asPart(repointed));
}

/** Model APIs look for the arguments at the top, so a schema that is no more than a `$ref` becomes what that leads to. */
function withTopInlined(schema: string): string {
  const members = membersOf(schema);
  const reference = members.get("$ref");
  const target = reference && copyOfReferred(schema, reference);
  if (!target?.startsWith("{")) return schema;
  members.delete("$ref");
  const inner = membersOf(target);
  const isNeutral = ([key, value]: [string, string]): boolean =>
    [...OF_DOCUMENT, ...ANNOTATIONS].includes(key) || (key === "type" && (inner.get(key) ?? value) === value);
  return [...members].every(isNeutral) ? objectText(new Map([...inner, ...members])) : schema;
}

/** The same schema, in a form whose top and whose named arguments can be edited. It needs `hasOnlyPointers`. */
export function readyToEdit(schema: string, names: readonly string[]): string {
  return withTopInlined(detached(schema, names));
}
