// The keys of the config, from the descriptions and defaults in its JSON Schema.
import type * as z from "zod";
import { groupBy } from "../../src/base/group.js";
import { code, definition } from "./markdown.js";

type Schema = z.core.JSONSchema.JSONSchema;

interface Key {
  /** The mapping that holds it: its title, or else a path such as `mcp.servers.*`. */
  readonly place: string;
  readonly line: string;
}

const isSchema = (value: unknown): value is Schema => typeof value === "object" && !Array.isArray(value);

/** `{ env: NAME }` or `{ file: PATH }`, which the page explains once. */
const isSecret = ({ properties = {} }: Schema): boolean => ["env", "file"].includes(Object.keys(properties).join());

/** An empty list or mapping goes without saying. */
function defaultOf(schema: Schema): string | undefined {
  const value = schema.default;
  if (value === undefined || ["[]", "{}"].includes(JSON.stringify(value))) return undefined;
  return `default ${code(Array.isArray(value) ? `[${value.join(", ")}]` : String(value))}`;
}

/** A mapping's own keys come before those below them. */
function keysIn(schema: unknown, parent: string): Key[] {
  if (!isSchema(schema) || isSecret(schema)) return [];
  const properties = Object.entries(schema.properties ?? {});
  const pathOf = (name: string): string => (parent ? `${parent}.${name}` : name);
  const place = parent ? (schema.title ?? code(parent)) : "Top level";
  const own = properties.map(([name, value]): Key => {
    if (!isSchema(value) || !value.description) throw new Error(`${pathOf(name)} needs a description`);
    const facts = [schema.required?.includes(name) && "required", defaultOf(value)];
    return { place, line: definition(name, facts, value.description) };
  });
  return [
    ...own,
    ...properties.flatMap(([name, value]) => keysIn(value, pathOf(name))),
    ...(schema.anyOf ?? []).flatMap((form) => keysIn(form, parent)),
    ...keysIn(schema.additionalProperties, pathOf("*")),
    ...keysIn(schema.items, `${parent}[]`),
  ];
}

/** A key that several mappings have alike stands once, under a heading that names them all. */
export function keySections(schema: Schema): string[] {
  const keys = [...groupBy(keysIn(schema, ""), ({ line }) => [line])].map(([line, alike]) => ({
    line,
    heading: [...new Set(alike.map(({ place }) => place))].join(", "),
  }));
  return [...groupBy(keys, ({ heading }) => [heading])].flatMap(([heading, own]) => [
    `### ${heading}`,
    own.map(({ line }) => line).join("\n"),
  ]);
}
