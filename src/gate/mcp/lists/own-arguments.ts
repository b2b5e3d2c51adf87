// Adds the gate's own arguments to a schema. The server never gets them, so no part of its schema may refuse them.
import { compileRegex, regexProblem } from "../../../base/regex.js";
import { arrayText, itemsOf, membersOf, objectText, withMember } from "../../../envelope/json-text.js";
import { SAME_VALUE } from "../../../mcp/tool-arguments.js";
import { copyOfReferred, hasOnlyPointers, isClosed, readyToEdit } from "./references.js";

/** References can lead in a circle, or double the work at each level. */
const MAX_OPENED = 200;

const mapped = (json: string, change: (key: string, value: string) => [string, string]): string =>
  json.startsWith("{") ? objectText([...membersOf(json)].map(([key, value]) => change(key, value))) : json;

class Opener {
  private left = MAX_OPENED;

  /** `root` is undefined if references cannot be followed. */
  constructor(
    private readonly names: readonly string[],
    private readonly root: string | undefined,
  ) {}

  /** A schema of the arguments, which judges them as if the gate's own were not there. */
  opened(json: string): string {
    if (!json.startsWith("{") || this.left-- <= 0) return json;
    const before = membersOf(json);
    const schema = new Map([...before].map(([keyword, value]) => [keyword, this.openedKeyword(keyword, value)]));
    if (isClosed(schema) || schema.has("properties")) this.allowAsProperties(schema);
    this.followReference(schema);
    return [...schema].every(([keyword, value]) => before.get(keyword) === value) ? json : objectText(schema);
  }

  private openedKeyword(keyword: string, value: string): string {
    const isIn = (keywords: readonly string[]): boolean => keywords.includes(keyword);
    if (isIn(SAME_VALUE.one) || keyword === "not") return this.opened(value);
    if (isIn(SAME_VALUE.byName)) return mapped(value, (name, each) => [name, this.opened(each)]);
    if (isIn(SAME_VALUE.list)) return arrayText(itemsOf(value).map((each) => this.opened(each)));
    if (keyword === "patternProperties") return mapped(value, (pattern, each) => [this.sparing(pattern), each]);
    if (keyword === "propertyNames") return `{"anyOf":[${value},${JSON.stringify({ enum: this.names })}]}`;
    if (keyword === "maxProperties" && Number.isSafeInteger(Number(value)))
      return String(Number(value) + this.names.length);
    // A server that reads the id itself gets it from the gate.
    if (keyword === "required")
      return arrayText(itemsOf(value).filter((name) => !this.names.includes(JSON.parse(name))));
    return value;
  }

  private allowAsProperties(schema: Map<string, string>): void {
    const properties = membersOf(schema.get("properties") ?? "");
    const refused = this.names.filter((name) => isClosed(schema) || properties.has(name));
    for (const name of refused) properties.set(name, "{}");
    if (refused.length > 0) schema.set("properties", objectText(properties));
  }

  /** What is referred to may describe other values too, so a copy of it is opened. */
  private followReference(schema: Map<string, string>): void {
    const reference = schema.get("$ref");
    const target = reference && this.root && copyOfReferred(this.root, reference);
    const copy = target && this.opened(target);
    if (!copy || copy === target) return;
    schema.delete("$ref");
    schema.set("allOf", arrayText([...itemsOf(schema.get("allOf") ?? ""), copy]));
  }

  /** Only a lookahead can leave a name out of a pattern, so a pattern gets one only if it must. */
  private sparing(pattern: string): string {
    const matches = (name: string): boolean => compileRegex(pattern).matcher(name).find();
    if (!regexProblem(pattern) && !this.names.some(matches)) return pattern;
    return `^(?!(?:${this.names.join("|")})$)[\\s\\S]*?(?:${pattern})`;
  }
}

/** `descriptions` is by the argument's name. Each is optional text. */
export function withOwnArguments(given: string, descriptions: Readonly<Record<string, string>>): string {
  const names = Object.keys(descriptions);
  const schema = given.startsWith("{") ? given : `{"type":"object"${given === "false" ? ',"not":{}' : ""}}`;
  const ready = hasOnlyPointers(schema) ? readyToEdit(schema, names) : undefined;
  return Object.entries(descriptions).reduce(
    (edited, [name, description]) =>
      withMember(edited, ["properties", name], JSON.stringify({ type: "string", description })),
    new Opener(names, ready).opened(ready ?? schema),
  );
}
