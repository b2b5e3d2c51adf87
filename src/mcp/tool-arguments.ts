// Which arguments a tool's schema names.
import { isObject } from "../envelope/parsed.js";

/** The gate's own, which it adds to a tool that needs approval. */
export const APPROVAL_ID = "approvalId";
export const APPROVAL_REASON = "approvalReason";

/** Their subschemas describe the same value as the schema that has them: as one, as a list, or by a member's name. */
export const SAME_VALUE = {
  one: ["if", "then", "else"],
  list: ["allOf", "anyOf", "oneOf"],
  byName: ["dependentSchemas", "dependencies"],
} as const;

/** The keys that a `$ref` such as `#/$defs/Path` follows. Undefined for a reference of any other kind. */
export function pointerOf(reference: unknown): string[] | undefined {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  try {
    const [, ...keys] = decodeURIComponent(reference).split("/");
    return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  } catch {
    return undefined;
  }
}

/** What a `$ref` leads to, if that lies in the same schema. */
export function referred(root: unknown, reference: unknown): unknown {
  const inside = (value: unknown, key: string): unknown =>
    Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined;
  return pointerOf(reference)?.reduce(inside, root);
}

const listed = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const members = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

/** A pattern of names, or leave to add further ones, names none. */
export function argumentsOf(inputSchema: unknown): Set<string> {
  const names = new Set<string>();
  // A set's iterator reaches what is added meanwhile, and each schema only once.
  const schemas = new Set([inputSchema]);
  for (const schema of schemas) {
    if (!isObject(schema)) continue;
    for (const name of [...Object.keys(members(schema.properties)), ...listed(schema.required)]) {
      if (typeof name === "string") names.add(name);
    }
    const inner = [
      referred(inputSchema, schema.$ref),
      ...SAME_VALUE.one.map((keyword) => schema[keyword]),
      ...SAME_VALUE.list.flatMap((keyword) => listed(schema[keyword])),
      ...SAME_VALUE.byName.flatMap((keyword) => Object.values(members(schema[keyword]))),
    ];
    for (const each of inner) schemas.add(each);
  }
  return names;
}
