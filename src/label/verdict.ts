import type { Label } from "../contract/labels.js";
import type { LocalReply, Pairs } from "../extproc/exchange.js";
import type { Labels, Notes } from "./call.js";

/** A request's labels, and its rejection if it may not go on. A rejected request's labels are for logs. */
export interface Verdict {
  readonly labels: Labels;
  readonly notes: Notes;
  readonly rejection: LocalReply | undefined;
}

export function changedLabels(before: Labels, after: Labels): Pairs {
  const changed: [string, string][] = [];
  for (const label in after) {
    const value = after[label as Label];
    if (value !== undefined && value !== before[label as Label]) changed.push([label, value]);
  }
  return changed;
}
