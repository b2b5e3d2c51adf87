// What can come of a reload.
import type { Handover, PublicAddress } from "../../routing/published.js";

export interface Applied {
  readonly result: "applied";
  readonly needRestart: readonly string[];
  /** What this reload took out of scope. */
  readonly retired: readonly PublicAddress[];
  readonly handovers: readonly Handover[];
}

interface Held {
  readonly result: "held";
  readonly file: string;
  /** The first of `count`. */
  readonly lost: readonly string[];
  readonly count: number;
}

interface Failed {
  readonly result: "failed";
  readonly message: string;
  /** Which kind of file, unless it is the config itself. `restart` is for a valid config that only a start can apply. */
  readonly of?: "team" | "named" | "restart";
}

/** Why one file is not in force as it stands. */
export type Setback = Held | Failed;

export type Outcome = Applied | Setback;

/** Each file has its own fate. The config's own comes first, and the others are `besides`. */
export type Reload = Outcome & { readonly besides?: readonly Outcome[] };

/** A large file that is cut short can lose thousands of protections. */
const MAX_NAMED_LOSSES = 50;

export function heldBack(file: string, lost: readonly string[]): Setback {
  return { result: "held", file, lost: lost.slice(0, MAX_NAMED_LOSSES), count: lost.length };
}

export function outcomesOf({ besides = [], ...first }: Reload): Outcome[] {
  return [first, ...besides];
}
