// A place where Envoy's config reads a header or a piece of metadata, and the names that it compares it with.
import { LABEL_HEADERS, type Label } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { Field } from "./field.js";

export interface Reference {
  /** Undefined for a request header. */
  readonly namespace?: string | undefined;
  readonly key: string;
  readonly values: readonly string[];
}

const LABELS = Object.entries(LABEL_HEADERS) as [Label, string][];
const BY_KEY = new Map<string, Label>(LABELS.map(([label]) => [label, label]));
const BY_HEADER = new Map(LABELS.map(([label, header]) => [header, label]));

export function labelOf({ namespace, key }: Reference): Label | undefined {
  if (namespace === undefined) return BY_HEADER.get(key);
  return namespace === METADATA_NAMESPACE ? BY_KEY.get(key) : undefined;
}

export function headerReference(name: string | undefined, values: readonly string[] = []): Reference | undefined {
  return name ? { key: name.toLowerCase(), values } : undefined;
}

/** A header matcher in the form of a string matcher, if it compares text. */
export function stringMatcherOf(header: Field): Field {
  const older = { exact: "exact_match", prefix: "prefix_match", suffix: "suffix_match", contains: "contains_match" };
  const entries = Object.entries({ ...older, safe_regex: "safe_regex_match" })
    .map(([key, name]) => [key, header.get(name).identity ?? header.get(name).text])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? new Field(Object.fromEntries(entries), header.where) : header.get("string_match");
}

const PLAIN_NAME = /^(?:[\w/-]|\\[./-]|\[\.\])+$/;

/** The plain names in a pattern such as `^(a|b)$`. Other patterns have none. */
function alternativesIn(regex: string): string[] {
  const bare = regex.replace(/^\^|\$$/g, "").replace(/^\((?:\?:)?(.*)\)$/, "$1");
  if (/[()]|\[(?!\.\])/.test(bare)) return [];
  return bare.split("|").flatMap((each) => (PLAIN_NAME.test(each) ? [each.replace(/[\\[\]]/g, "")] : []));
}

/** The whole values that a string matcher spells out. */
export function namesIn(matcher: Field): string[] {
  if (matcher.get("ignore_case").flag) return [];
  return [...matcher.get("exact").texts, ...matcher.get("safe_regex.regex").texts.flatMap(alternativesIn)];
}

/** The alternatives of a metadata matcher's value. */
export function valueMatchersOf(value: Field): Field[] {
  return value.get("or_match.value_matchers").or(value).items;
}

/** A header matcher, a metadata matcher, a metadata key, or an input of Envoy's generic matcher. */
export function referenceIn(field: Field): Reference | undefined {
  const path = field.get("path");
  if (!path.identity) {
    const name = field.get("header_name").text;
    return name ? headerReference(name) : headerReference(field.name, namesIn(stringMatcherOf(field)));
  }
  const namespace = field.get("filter").or(field.get("key")).text;
  const key = path.items[0]?.get("key").text;
  if (namespace === undefined || key === undefined) return undefined;
  const values = valueMatchersOf(field.get("value")).flatMap((each) => namesIn(each.get("string_match")));
  return { namespace, key, values };
}
