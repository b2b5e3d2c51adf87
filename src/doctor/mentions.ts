// Finds each reference in a config. It goes by the shape of a value, so it also finds them in filters that it does not know.
import { NAME_LABELS } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { celText, referencesInText } from "./expressions.js";
import type { Field } from "./field.js";
import { type Node, nodesIn } from "./nodes.js";
import { headerReference, labelOf, namesIn, type Reference, referenceIn } from "./reference.js";

export interface Mention extends Reference {
  readonly where: string;
  /** The MCP server that the rule or route around it is for, if it is for just one. */
  readonly server: string | undefined;
}

export interface Mentions {
  readonly read: readonly Mention[];
  /** The headers, and the keys of Waybill's namespace, that Envoy's config itself sets. */
  readonly written: ReadonlySet<string>;
}

const HEADER_MATCHERS = new Set(["header", "headers", "request_header"]);
const HEADER_NAMES = new Set([
  "header_name",
  "cluster_header",
  "request_headers_for_tags",
  "additional_request_headers_to_log",
]);

/** Envoy's generic matcher has its input apart from its values. */
function comparedInput(field: Field, values: readonly string[]): Reference | undefined {
  const input = referenceIn(field.get("input.typed_config").unpack().config);
  return input && { ...input, values };
}

function matcherAt({ field, key, parentKey }: Node): Reference | undefined {
  if (HEADER_MATCHERS.has(key) || field.entry("path").identity) return referenceIn(field);
  if (key === "single_predicate") return comparedInput(field, namesIn(field.get("value_match")));
  if (key === "patterns" && parentKey === "allowed_headers") return headerReference(field.get("exact").text);
  if (key !== "matcher_tree") return undefined;
  const branches = field.get("exact_match_map.map").entries.map(([value]) => value);
  return comparedInput(field, branches);
}

function referencesAt(node: Node): Reference[] {
  const { field, key } = node;
  const { text } = field;
  if (field.isList) return [];
  if (text !== undefined && !HEADER_NAMES.has(key)) return referencesInText(text);
  if (key === "condition" || key === "expr") return referencesInText(celText(field));
  const reference = text === undefined ? matcherAt(node) : headerReference(text);
  return reference ? [reference] : [];
}

function writtenAt({ field, key }: Node): string[] {
  if (key === "header") return field.get("key").texts.map((name) => name.toLowerCase());
  if (key === "claim_to_headers") return field.get("header_name").texts.map((name) => name.toLowerCase());
  return key === "filter_metadata" ? field.entry(METADATA_NAMESPACE).entries.map(([name]) => name) : [];
}

/** The lists of conditions that must all hold, by their key or that of their parent. */
const CONJUNCTIONS = new Set(["and_rules", "and_ids", "and_filter", "headers", "dynamic_metadata"]);
const MATCHER_PLACES = ["header", "metadata", "sourced_metadata.metadata_matcher", "header_filter.header"];

function serverRequiredBy(condition: Field): string[] {
  const matcher = MATCHER_PLACES.map((path) => condition.get(path)).find(({ isSet }) => isSet) ?? condition;
  const reference = referenceIn(matcher);
  const isInverted = matcher.get("invert_match").or(matcher.get("invert")).flag;
  const isPattern = matcher.get("string_match.safe_regex").or(matcher.get("safe_regex_match")).isSet;
  if (!reference || isInverted || isPattern || labelOf(reference) !== NAME_LABELS.mcp) return [];
  return reference.values.length === 1 ? [...reference.values] : [];
}

/** `serverOf` knows the routes that lead to one server, by their identity. */
export function mentionsIn(documents: readonly Field[], serverOf: ReadonlyMap<unknown, string>): Mentions {
  const serverBelow = ({ field, key, parentKey, context }: Node): string => {
    const isConjunction = field.isList && (CONJUNCTIONS.has(key) || CONJUNCTIONS.has(parentKey));
    return (isConjunction ? field.items.flatMap(serverRequiredBy)[0] : serverOf.get(field.identity)) ?? context;
  };
  const read: Mention[] = [];
  const written = new Set<string>();
  for (const node of nodesIn(documents, serverBelow)) {
    for (const name of writtenAt(node)) written.add(name);
    for (const reference of referencesAt(node)) {
      read.push({ ...reference, where: node.field.where, server: node.context || undefined });
    }
  }
  return { read, written };
}
