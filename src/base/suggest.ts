import { aFew } from "./few.js";

function pairsOf(text: string): Set<string> {
  const padded = ` ${text.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}

/** The share of their pairs of letters that two names have in common. */
function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return (2 * [...one].filter((pair) => other.has(pair)).length) / (one.size + other.size);
}

/** Advice for a name that is not among `known`: the likeliest one, or else the first few. */
export function suggestion(written: string, known: Iterable<string>): string {
  const names = [...known];
  if (names.length === 0) return "there is none to choose from";
  const pairs = pairsOf(written);
  const scored = names.map((name) => ({ name, score: likeness(pairs, pairsOf(name)) }));
  const [best] = scored.filter(({ score }) => score >= 0.5).sort((one, other) => other.score - one.score);
  if (best) return `did you mean ${best.name}?`;
  return `write one of: ${aFew(names)}`;
}
