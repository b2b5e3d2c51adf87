/** One tool, prompt, resource or template of a list. */
export interface ListEntry {
  /** Undefined unless every parser would read the same name from it. */
  readonly name: string | undefined;
  /** Every name that some parser may read from it. */
  readonly readings: readonly string[];
  readonly json: Buffer;
}
