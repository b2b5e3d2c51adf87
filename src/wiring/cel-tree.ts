// CEL as a syntax tree, for the settings in which Envoy does not parse it from text, and the matchers that take it.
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

/** A predicate of Envoy's generic matcher. It is dear, so one by `textMatches` should settle the usual case first. */
export function holds(expr: Message): Message {
  const custom_match = xds("CelMatcher", { expr_match: { cel_expr_parsed: { expr } } });
  return { single_predicate: { input: xds("HttpAttributesCelMatchInput", {}), custom_match } };
}

export function textMatches(input: Message, regex: string): Message {
  const value_match = { safe_regex: { google_re2: {}, regex } };
  return { single_predicate: { input: { name: "text", typed_config: input }, value_match } };
}

/** Envoy's generic matcher, with one rule. */
export function matcherFor(predicate: Message, action: Message): Message {
  return { matcher_list: { matchers: [{ predicate, on_match: { action } }] } };
}
