/** The pauses between tries of something that keeps failing. Each is about twice the last, up to `mostMs`. */
export class Backoff {
  private failures = 0;

  constructor(
    private readonly firstMs: number,
    private readonly mostMs: number,
  ) {}

  /** Up to a quarter shorter by chance, so that replicas do not all try again together. */
  nextMs(): number {
    return Math.min(this.mostMs, this.firstMs * 2 ** this.failures++) * (1 - Math.random() / 4);
  }

  reset(): void {
    this.failures = 0;
  }
}
