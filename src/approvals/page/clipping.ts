// Shortens long text, so that texts which differ still look different.
import { groupBy } from "../../base/group.js";

/** Around a place at which texts differ. */
const CONTEXT = 12;
const MAX_PLACES = 3;

export type Clipper = (text: string) => string;

const isLowSurrogate = (text: string, index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00;
/** The start of the character at `index`. */
const boundary = (text: string, index: number): number => (isLowSurrogate(text, index) ? index - 1 : index);

/** Both ends, since long ids often differ only in one of them, and the text around each of `places`. */
function excerpt(text: string, length: number, places: readonly number[]): string {
  const half = Math.floor(length / 2);
  const tail = text.length - half;
  const around = places.map((place) => [Math.min(place - CONTEXT, tail), place + CONTEXT] as const);
  let [kept, end] = ["", 0];
  for (const [from, to] of [[0, half] as const, ...around, [tail, text.length] as const]) {
    const [start, stop] = [boundary(text, Math.max(from, end)), boundary(text, Math.max(to, end))];
    kept += (start > end ? "…" : "") + text.slice(start, stop);
    end = stop;
  }
  return kept;
}

function firstDifference(one: string, other: string): number {
  let index = 0;
  while (index < one.length && one[index] === other[index]) index++;
  return index;
}

/** In sorted texts, any two first differ at a place where two neighbours do. */
function placesIn(alike: readonly string[]): number[] {
  const sorted = alike.toSorted();
  const places = sorted.slice(1).map((text, index) => firstDifference(text, sorted[index] ?? ""));
  const apart: number[] = [];
  for (const place of places.sort((one, other) => one - other)) {
    if (place >= (apart.at(-1) ?? -CONTEXT) + CONTEXT) apart.push(place);
  }
  return apart.slice(0, MAX_PLACES);
}

/** Clips each of `texts` to about `length`. Those whose ends are alike also keep the places at which they differ. */
export function clipperFor(texts: Iterable<string>, length: number): Clipper {
  const byEnds = groupBy(new Set(texts), (text) => (text.length > length ? [excerpt(text, length, [])] : []));
  const places = new Map([...byEnds].map(([ends, alike]) => [ends, placesIn(alike)]));
  return (text) => (text.length <= length ? text : excerpt(text, length, places.get(excerpt(text, length, [])) ?? []));
}
