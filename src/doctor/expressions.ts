// The headers and metadata that a format string or a CEL expression reads.
import type { Field } from "./field.js";
import type { Reference } from "./reference.js";

const QUOTED = `['"][^'"]*['"]`;
/** `.name` or `['name']`, and not a call such as `.size()`. */
const step = (group: string): string => String.raw`(?<${group}>\.\w+(?![\w(])|\[${QUOTED}\])`;
const HEADERS = String.raw`request\.headers`;
/** A route's or a host's own metadata is part of the config, and holds no label. */
const METADATA = String.raw`(?<!(?:route|host)_)metadata\.filter_metadata${step("namespace")}`;
const BEFORE = String.raw`(?:(?<before>${QUOTED})\s*[=!]=\s*)?`;
const AFTER = String.raw`(?:\s*(?:[=!]=|in)\s*(?<after>${QUOTED}|\[[^\[\]]*\])(?!\s*\+))?`;

const PATTERNS: readonly RegExp[] = [
  /%(?:REQ|REQUEST_HEADER|REQ_WITHOUT_QUERY)\((?<key>[\w:-]+)/g,
  /%(?:REQ|REQUEST_HEADER|REQ_WITHOUT_QUERY)\([\w:-]+\?(?<key>[\w:-]+)/g,
  /%(?:DYNAMIC_METADATA\(|METADATA\(DYNAMIC:)(?<namespace>[\w.-]+):(?<key>[\w.-]+)/g,
  ...[HEADERS, METADATA].flatMap((map) => [
    new RegExp(`${BEFORE}${map}${step("key")}${AFTER}`, "g"),
    new RegExp(String.raw`(?<key>${QUOTED})\s+in\s+${map}(?![.\[\w])`, "g"),
  ]),
];

const unquoted = (text: string): string => text.replace(/^[.['"]+|['"\]]+$/g, "");

export function referencesInText(text: string): Reference[] {
  if (!/%|request\.|metadata\./.test(text)) return [];
  return PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)]).map(({ groups = {} }) => {
    const { namespace, key = "", before = "", after = "" } = groups;
    const values = `${before} ${after}`.match(new RegExp(QUOTED, "g"))?.map(unquoted) ?? [];
    if (namespace === undefined) return { key: unquoted(key).toLowerCase(), values };
    return { namespace: unquoted(namespace), key: unquoted(key), values };
  });
}

const OPERATORS = new Map([
  ["_==_", "=="],
  ["_!=_", "!="],
  ["@in", "in"],
]);
/** Protobuf refuses a message that nests deeper. */
const MAX_DEPTH = 100;

/** A CEL syntax tree as text, exact only in what `referencesInText` reads. `above` ends a cycle of YAML aliases. */
export function celText(tree: Field, above: readonly unknown[] = []): string {
  if (!tree.identity || above.includes(tree.identity) || above.length > MAX_DEPTH) return "";
  const textOf = (child: Field): string => celText(child, [...above, tree.identity]);
  const constant = tree.get("const_expr.string_value").text;
  if (constant !== undefined) return JSON.stringify(constant);
  const field = tree.get("select_expr.field").text;
  if (field !== undefined) {
    return textOf(tree.get("select_expr.operand")) + (/^\w+$/.test(field) ? `.${field}` : `["${field}"]`);
  }
  if (tree.get("list_expr").isSet) return `[${tree.get("list_expr.elements").items.map(textOf).join()}]`;
  const name = tree.get("call_expr.function").text;
  if (name === undefined) return tree.get("ident_expr").name;
  const parts = [...tree.get("call_expr.target").items, ...tree.get("call_expr.args").items].map(textOf);
  return name === "_[_]" ? `${parts[0]}[${parts[1]}]` : `(${parts.join(` ${OPERATORS.get(name) ?? ","} `)})`;
}
