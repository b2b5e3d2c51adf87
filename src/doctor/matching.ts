// Envoy's matchers and rewrites, so that a sample request can be followed through a config.
import { RE2JS } from "re2js";
import { InputError, messageOf } from "../base/errors.js";
import { isUnder } from "../base/paths.js";
import type { Field } from "./field.js";
import type { Matching, Route } from "./model.js";

/** Envoy's patterns are RE2: JavaScript's differ in syntax, and can take exponential time. */
function compile(matcher: Field): RE2JS {
  try {
    return RE2JS.compile(matcher.get("regex").text ?? "");
  } catch (error) {
    throw new InputError(`${matcher.where}: Envoy cannot load this regex: ${JSON.stringify(messageOf(error))}`);
  }
}

export function regexMatches(matcher: Field, text: string): boolean {
  return matcher.isSet && compile(matcher).matches(text);
}

type Comparison = readonly [key: string, holds: (text: string, pattern: string) => boolean];

const STRING_COMPARISONS: readonly Comparison[] = [
  ["exact", (text, pattern) => text === pattern],
  ["prefix", (text, pattern) => text.startsWith(pattern)],
  ["suffix", (text, pattern) => text.endsWith(pattern)],
  ["contains", (text, pattern) => text.includes(pattern)],
];

const PATH_COMPARISONS: readonly Comparison[] = [
  ["path", (path, pattern) => path === pattern],
  ["prefix", (path, pattern) => path.startsWith(pattern)],
  ["path_separated_prefix", isUnder],
];

function matches(comparisons: readonly Comparison[], matcher: Field, text: string, ignoreCase: boolean): boolean {
  const fold = (each: string): string => (ignoreCase ? each.toLowerCase() : each);
  const holds = ([key, compare]: Comparison): boolean =>
    matcher.get(key).texts.some((pattern) => compare(fold(text), fold(pattern)));
  return comparisons.some(holds) || regexMatches(matcher.get("safe_regex"), text);
}

export function stringMatches(matcher: Field, text: string): boolean {
  return matches(STRING_COMPARISONS, matcher, text, matcher.get("ignore_case").flag ?? false);
}

/** Whether a header gets past the `allowed_headers` and `disallowed_headers` of `rules`. */
export function isForwarded(rules: Field, name: string): boolean {
  const lists = (key: string): boolean => rules.get(`${key}.patterns`).items.some((each) => stringMatches(each, name));
  return !lists("disallowed_headers") && (!rules.get("allowed_headers").isSet || lists("allowed_headers"));
}

/** The path or prefix that a route names. A route that matches by regex has none. */
export function ownPath({ match }: Matching): string | undefined {
  return PATH_COMPARISONS.map(([key]) => match.get(key).text).find((text) => text !== undefined);
}

export function takesPath({ match }: Matching, path: string): boolean {
  return matches(PATH_COMPARISONS, match, path, match.get("case_sensitive").flag === false);
}

/** The path that the backend gets. */
export function rewritten(route: Route, path: string): string {
  const prefix = route.action.get("prefix_rewrite").text;
  if (prefix) return prefix + path.slice((ownPath(route) ?? path).length);
  const rewrite = route.action.get("regex_rewrite");
  if (!rewrite.isSet) return path;
  const substitution = (rewrite.get("substitution").text ?? "").replace(/\\(\d)/g, "$$$1");
  return compile(rewrite.get("pattern")).matcher(path).replaceAll(substitution);
}
