// An alias repeats a value, and aliases of aliases can make a few lines stand for billions of values.
import { type Alias, type Document, isAlias, isCollection, isNode, isPair } from "yaml";

/** Twenty times what 500 servers need to share one list of 100 tools. */
export const MAX_REPEATED_VALUES = 2_000_000;

/** The alias at which the values that aliases stand for pass the limit, if they do. One that holds itself is endless. */
export function aliasPastLimit(document: Document): Alias | undefined {
  const sizeByAnchor = new Map<string, number>();
  let repeated = 0;
  let found: Alias | undefined;

  function sizeOf(node: unknown): number {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (isAlias(node)) {
      const size = sizeByAnchor.get(node.source) ?? 0;
      repeated += size;
      if (repeated > MAX_REPEATED_VALUES) found ??= node;
      return size;
    }
    const anchor = isNode(node) ? node.anchor : undefined;
    if (anchor) sizeByAnchor.set(anchor, Infinity);
    let size = 1;
    for (const item of isCollection(node) ? node.items : []) size += sizeOf(item);
    // An inner anchor of the same name is the later one, so it stays.
    if (anchor && sizeByAnchor.get(anchor) === Infinity) sizeByAnchor.set(anchor, size);
    return size;
  }

  sizeOf(document.contents);
  return found;
}
