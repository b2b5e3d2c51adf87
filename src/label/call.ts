import type { Label } from "../contract/labels.js";
import type { LabelNote } from "../contract/metadata.js";
import type { Failure } from "../envelope/error-reply.js";
import type { Sliced } from "../envelope/sliced.js";
import type { LabelRefusal } from "./refusal.js";

export type Labels = Readonly<Partial<Record<Label, string>>>;

export type Notes = Readonly<Partial<Record<LabelNote, string>>>;

/** What reading a part of a request added to what was known. */
export interface Finding {
  readonly labels?: Labels | undefined;
  readonly notes?: Notes;
  readonly refusal?: LabelRefusal | undefined;
}

/** One request in scope, as its protocol sees it. */
export interface Call {
  /** Every label, with method `other` and access `write`. */
  readonly unread: Labels;
  /** Reads a body, which may be empty. Never a generator method: V8 builds a class for each one that is created. */
  read(body: Uint8Array): Sliced<Finding>;
  errorBody(failure: Failure, id: string | undefined): string;
}

const MAX_NOTE_BYTES = 128;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A client's text made fit for a log: cut between characters, with no control character or lone surrogate. */
export function asNote(text: string): string {
  const bytes = new Uint8Array(MAX_NOTE_BYTES);
  const printable = text.slice(0, MAX_NOTE_BYTES).replace(/[\p{Cc}\u2028\u2029]/gu, "\ufffd");
  return decoder.decode(bytes.subarray(0, encoder.encodeInto(printable, bytes).written));
}
