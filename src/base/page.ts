/** An answer of the admin server. */
export interface Page {
  readonly status: number;
  readonly body: string;
  readonly contentType?: string;
}

/** By path. */
export type Pages = Readonly<Record<string, () => Page | Promise<Page>>>;
