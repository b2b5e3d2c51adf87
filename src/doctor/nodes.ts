// Every value of a config in turn, for the checks that look at whatever is written, wherever it stands.
import { type Field, snakeCase } from "./field.js";

export interface Node {
  readonly field: Field;
  /** The name of its field, or of the list that it is in. Empty for an entry that a user has named. */
  readonly key: string;
  readonly parentKey: string;
  /** What the nodes above it have established. */
  readonly context: string;
}

/** The lists whose items, and the maps whose entries, are steps of `where`. */
const LIST_STEPS = new Map([
  ["http_filters", "filter"],
  ["virtual_hosts", "virtual host"],
  ["routes", "route"],
  ["access_log", "access log"],
  ["mappers", "reply mapper"],
  ["rate_limits", "rate limit"],
  ["custom_tags", "span tag"],
]);
const MAP_STEPS = new Map([
  ["typed_per_filter_config", "filter"],
  ["policies", "policy"],
]);

function childrenOf({ field, key, parentKey }: Node, context: string): Node[] {
  if (field.isList) {
    const kind = LIST_STEPS.get(key);
    return (kind ? field.named(kind) : field.items).map((item) => ({ field: item, key, parentKey, context }));
  }
  const kind = MAP_STEPS.get(key);
  return field.entries.map(([name, value]) => ({
    field: kind ? value.as(kind, name) : value,
    key: kind ? "" : snakeCase(name),
    parentKey: key,
    context,
  }));
}

/**
 * In the order of the text. `below` gives the context of a node's children. YAML aliases can form a cycle, so a mapping
 * or list is visited once in each context.
 */
export function* nodesIn(roots: readonly Field[], below: (node: Node) => string): Generator<Node> {
  const visited = new Map<string, Set<object>>();
  const waiting = roots.map((field) => ({ field, key: "", parentKey: "", context: "" })).reverse();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const { identity } = node.field;
    const seen = visited.get(node.context) ?? new Set();
    if (identity && seen.has(identity)) continue;
    yield node;
    if (!identity) continue;
    visited.set(node.context, seen.add(identity));
    for (const child of childrenOf(node, below(node)).reverse()) waiting.push(child);
  }
}
