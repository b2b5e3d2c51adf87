import type { BodyBudget, Share } from "./body-budget.js";

/** Far more than a message needs. An Envoy that stalls in the middle of one must not keep the others waiting. */
const LONGEST_TURN_MS = 2000;

/** One thread reads them all, so more at a time would be no faster. */
export const readingLimit = (maxHeldBytes: number): number => Math.ceil(maxHeldBytes / 8);

/**
 * A place in the queue for large messages. Only a few are received and read at a time, and Envoy keeps the rest. Each
 * is in memory twice as it completes, so many that complete together would double the peak.
 */
export class Turn {
  private readonly share: Share = { bytes: 0 };
  private expiry: NodeJS.Timeout | undefined;

  constructor(private readonly reading: BodyBudget) {}

  /** Resolves when a message of this size may be read, or at `end`. */
  async take(bytes: number): Promise<void> {
    await this.reading.waitFor(this.share, bytes);
    if (this.share.bytes > 0) this.expiry = setTimeout(() => this.end(), LONGEST_TURN_MS);
  }

  end(): void {
    clearTimeout(this.expiry);
    this.reading.release(this.share);
  }
}
