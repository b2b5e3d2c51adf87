// Finds the filters, routes and other pieces of a recipe, under whichever of its keys they are written.
import type { Problem } from "../../config/problems.js";

/** A value in a recipe, and where it is. */
export interface Part {
  readonly path: Problem["path"];
  readonly value: unknown;
}

export function childrenOf({ path, value }: Part): Part[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).map(([key, child]) => ({ path: [...path, key], value: child }));
}

export function keyOf({ path }: Part): string {
  return String(path.at(-1));
}

export function fieldOf(part: Part | undefined, key: string): Part | undefined {
  return part && childrenOf(part).find((child) => keyOf(child) === key);
}

/** The text of a field, or the empty string. */
export function textAt(part: Part | undefined, key: string): string {
  return String(fieldOf(part, key)?.value ?? "");
}

/** The values of this key, at any depth. */
export function fieldsBelow(part: Part, key: string): Part[] {
  return childrenOf(part).flatMap((child) => (keyOf(child) === key ? [child] : fieldsBelow(child, key)));
}

/** The entries of each list or mapping under this key, at any depth. */
export function itemsBelow(part: Part, key: string): Part[] {
  return fieldsBelow(part, key).flatMap(childrenOf);
}

/** Searches its keys and values, but not its comments. */
export function mentions({ value }: Part, pattern: RegExp): boolean {
  return pattern.test(JSON.stringify(value));
}
