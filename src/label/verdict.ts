import { LABEL_HEADERS, type Label } from "../config/names.js";
import type { LocalReply, Pairs } from "../extproc/exchange.js";
import type { Labels, Notes } from "./call.js";

/** A request's labels, and its rejection if it may not go on. A rejected request's labels are for logs. */
export interface Verdict {
  readonly labels: Labels;
  readonly notes: Notes;
  readonly rejection: LocalReply | undefined;
}

export function changedLabels(before: Labels, after: Labels): Pairs {
  return Object.entries(after).filter(([label, value]) => before[label as Label] !== value);
}

export function labelHeaders(labels: Pairs): Pairs {
  return labels.map(([label, value]) => [LABEL_HEADERS[label as Label], value]);
}
