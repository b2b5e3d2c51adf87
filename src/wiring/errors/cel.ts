// Pieces of CEL, the language in which a mapper picks replies and fills in their text.
import type { Label } from "../../contract/labels.js";
import { type LabelNote, METADATA_NAMESPACE } from "../../contract/metadata.js";
import { typed } from "../envoy-api.js";
import type { Message } from "../message.js";

/** Reading a key that is missing is an error, and a condition that ends in one does not match. */
export const noted = (key: Label | LabelNote): string => `metadata.filter_metadata.${METADATA_NAMESPACE}.${key}`;

export const has = (key: Label | LabelNote): string => `has(${noted(key)})`;

/** The values are names and versions, none of which can hold a quote. */
export function isOneOf(key: Label | LabelNote, values: readonly string[]): string {
  return `${noted(key)} in [${values.map((value) => `'${value}'`).join(", ")}]`;
}

export const allOf = (...conditions: readonly string[]): string => conditions.join(" && ");

export const anyOf = (...conditions: readonly string[]): string => `(${conditions.join(" || ")})`;

/** The format string for an expression's value. Envoy does not escape it, so it must be safe where it is put. */
export const printed = (expression: string): string => `%CEL(${expression})%`;

export function celFilter(expression: string): Message {
  const typed_config = typed("extensions.access_loggers.filters.cel.v3.ExpressionFilter", { expression });
  return { extension_filter: { name: "cel", typed_config } };
}
