// Compares a piece of Envoy's config with what `waybill envoy-config` would print for it.
import { camelCase, type Field } from "./field.js";

/** Protobuf leaves these out of a config dump. `ALLOW` is the first of RBAC's actions. */
const DEFAULTS = new Set(["", "0", "false", "ALLOW"]);

function isDefault(field: Field): boolean {
  return field.isList ? field.items.length === 0 : !field.isSet || DEFAULTS.has(field.text ?? "a mapping");
}

function inMapping(printed: Field, actual: Field, path: string): string | undefined {
  const expected = printed.entries.filter(([key]) => key !== "@type");
  const step = (key: string): string => `${path}${/^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`}`;
  for (const [key, value] of expected) {
    const found = difference(value, actual.entry(key).or(actual.entry(camelCase(key))), step(key));
    if (found) return found;
  }
  const known = new Set(["@type", ...expected.flatMap(([key]) => [key, camelCase(key)])]);
  const extra = actual.entries.find(([key, value]) => !known.has(key) && !isDefault(value));
  return extra && `${step(extra[0])} is extra`;
}

function inList(printed: readonly Field[], actual: readonly Field[], path: string): string | undefined {
  if (printed.length !== actual.length) return `${path} has ${actual.length} items, not ${printed.length}`;
  for (const [index, item] of printed.entries()) {
    const found = difference(item, actual[index] ?? item, `${path}[${index}]`);
    if (found) return found;
  }
  return undefined;
}

/** The first place where they differ. It never quotes Envoy's value, which someone may have made a secret. */
export function difference(printed: Field, actual: Field, path = ""): string | undefined {
  if (printed.isSet ? isDefault(printed) && !actual.isSet : isDefault(actual)) return undefined;
  if (!printed.isSet) return `${path} is extra`;
  if (printed.isList) return inList(printed.items, actual.items, path);
  // A dump leaves out an empty map.
  if (!actual.isSet) return printed.identity && printed.values.length === 0 ? undefined : `${path} is missing`;
  if (printed.identity) return inMapping(printed, actual.unpack().config, path);
  const isSame = printed.text === actual.text || (printed.text === "true" && actual.flag);
  const shown = printed.text?.includes("\n") ? "as printed" : JSON.stringify(printed.text);
  return isSame ? undefined : `${path} is not ${shown}`;
}
