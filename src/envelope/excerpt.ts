/** What an outline keeps of one JSON value: some members of an object, the objects in an array, or else its text. */
export class Excerpt {
  readonly members = new Map<string, Excerpt>();
  /** The objects in an array, at any depth of arrays, that have a watched key. */
  readonly items: Excerpt[] = [];

  constructor(
    readonly kind: "object" | "array" | "text",
    /** A `text` value as it was written. Undefined if it was too long to keep. */
    readonly json?: string,
  ) {}

  get(...path: readonly string[]): Excerpt | undefined {
    return path.reduce<Excerpt | undefined>((excerpt, name) => excerpt?.members.get(name), this);
  }

  /** This object, or each object in this array. */
  get objects(): readonly Excerpt[] {
    return this.kind === "object" ? [this] : this.items;
  }

  /** Undefined unless the text was kept and is valid JSON. */
  get value(): unknown {
    try {
      return JSON.parse(this.json ?? "");
    } catch {
      return undefined;
    }
  }
}
