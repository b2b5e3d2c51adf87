// CEL as a syntax tree, for the settings in which Envoy does not parse it from text.
import type { Message } from "./message.js";

export const attribute = (name: string, field: string): Message => ({
  select_expr: { operand: { ident_expr: { name } }, field },
});

export const constant = (value: string | number): Message => ({
  const_expr: typeof value === "string" ? { string_value: value } : { int64_value: value },
});

/** An operator is named with a `_` for each operand, as in `_<_`. */
export const operation = (operator: string, ...args: readonly Message[]): Message => ({
  call_expr: { function: operator, args },
});

export const method = (target: Message, name: string, argument: string): Message => ({
  call_expr: { function: name, target, args: [constant(argument)] },
});

const xds = (name: string, fields: Message): Message => ({
  name: "cel",
  typed_config: { "@type": `type.googleapis.com/xds.type.matcher.v3.${name}`, ...fields },
});

/** Envoy's generic matcher, with one rule. */
export function matcherFor(expr: Message, action: Message): Message {
  const single_predicate = {
    input: xds("HttpAttributesCelMatchInput", {}),
    custom_match: xds("CelMatcher", { expr_match: { cel_expr_parsed: { expr } } }),
  };
  return { matcher_list: { matchers: [{ predicate: { single_predicate }, on_match: { action } }] } };
}
