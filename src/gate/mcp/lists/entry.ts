/** One tool, prompt, resource or template of a list. */
export interface Entry {
  /** Undefined unless every parser would read the same name from it. */
  readonly name: string | undefined;
  readonly json: Buffer;
}
