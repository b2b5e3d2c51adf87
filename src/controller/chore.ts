import { Backoff } from "../base/backoff.js";
import { causeOf } from "./api.js";

const FIRST_RETRY_MS = 1000;
const MOST_RETRY_MS = 30_000;

/** Work that is due at once when it is asked for, and after a growing pause when it has only failed. */
export class Chore {
  /** Why its last run did not finish. */
  failure: string | undefined;
  private isAsked = true;
  private retryAt: number | undefined;
  private readonly backoff = new Backoff(FIRST_RETRY_MS, MOST_RETRY_MS);

  /** `onFailure` is not told the same cause twice in a row. */
  constructor(private readonly onFailure: (cause: string) => void) {}

  ask(): void {
    this.isAsked = true;
  }

  /** `isPausing` tells the work that it was asked for, and that it is too early to repeat what failed. */
  async runIfDue(work: (isPausing: boolean) => Promise<void>): Promise<void> {
    const isPausing = this.retryAt !== undefined && performance.now() < this.retryAt;
    if (!this.isAsked && (isPausing || this.retryAt === undefined)) return;
    this.isAsked = false;
    try {
      await work(isPausing);
      this.failure = this.retryAt = undefined;
      this.backoff.reset();
    } catch (error) {
      const cause = causeOf(error);
      if (cause !== this.failure) this.onFailure(cause);
      this.failure = cause;
      if (!isPausing) this.retryAt = performance.now() + this.backoff.nextMs();
    }
  }
}
