import type { Config } from "../config/config.js";
import { GATE_HEADER, isLabelHeader, RESERVED_HEADER } from "../contract/labels.js";

export interface Stripping {
  readonly stripped: readonly string[];
  /** Headers that only `mode: observe` lets through. */
  readonly spared: readonly string[];
}

/** Sorts the names of a client's headers or trailers. */
export function stripping(config: Config, names: Iterable<string>, observe: boolean): Stripping {
  const stripped: string[] = [];
  const spared: string[] = [];
  for (const name of names) {
    if (!RESERVED_HEADER.test(name) || config.keepHeaders.has(name)) continue;
    (observe && !isLabelHeader(name) && !GATE_HEADER.test(name) ? spared : stripped).push(name);
  }
  return { stripped, spared };
}
