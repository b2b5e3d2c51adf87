/** The pause before the next try of something that keeps failing. It doubles with each earlier pause, up to `mostMs`. */
export function backoffMs(firstMs: number, mostMs: number, earlierPauses: number): number {
  return Math.min(mostMs, firstMs * 2 ** earlierPauses);
}

/** Counts those pauses. */
export class Backoff {
  private failures = 0;

  constructor(
    private readonly firstMs: number,
    private readonly mostMs: number,
  ) {}

  /** Up to a quarter shorter by chance, so that replicas do not all try again together. */
  nextMs(): number {
    return backoffMs(this.firstMs, this.mostMs, this.failures++) * (1 - Math.random() / 4);
  }

  reset(): void {
    this.failures = 0;
  }
}
