import { LABEL_HEADERS, type Label } from "../config/names.js";
import type { Labels, Notes } from "./call.js";
import type { Refusal } from "./refusal.js";

/** The answer that a refused client gets. */
export interface Rejection extends Refusal {
  readonly contentType: string;
  readonly body: string;
}

/** A request's labels, and its rejection if it may not go on. A rejected request's labels are for logs. */
export interface Verdict {
  readonly labels: Labels;
  readonly notes: Notes;
  readonly rejection: Rejection | undefined;
}

export function labelHeaders(labels: Labels): [name: string, value: string][] {
  return Object.entries(labels).map(([label, value]) => [LABEL_HEADERS[label as Label], value]);
}
