// The queue for SQLite's one connection. Waiting does not count towards a query's time limit, so a burst is served in full.
import { StoreError } from "./engine.js";

const MAX_WAITING = 10_000;
/** A query that has waited this long is refused, since Envoy has already given up on its call. */
const LONGEST_WAIT_MS = 30_000;

interface Waiter {
  readonly since: number;
  resolve(): void;
  reject(error: StoreError): void;
}

export class Turns {
  /** Oldest first. */
  private readonly waiting = new Set<Waiter>();
  /** Those of `waiting` that go first. */
  private readonly urgent = new Set<Waiter>();
  private isTaken = false;
  private suspendedBecause: string | undefined;

  /** Whoever gets a turn must pass it on. */
  async take(isUrgent = false): Promise<void> {
    if (this.suspendedBecause) throw new StoreError(this.suspendedBecause);
    if (!isUrgent && this.waiting.size >= MAX_WAITING)
      throw new StoreError(`${MAX_WAITING} queries already wait for SQLite`);
    if (this.isTaken) {
      await new Promise<void>((resolve, reject) => {
        const waiter = { since: performance.now(), resolve, reject };
        this.waiting.add(waiter);
        if (isUrgent) this.urgent.add(waiter);
      });
    }
    this.isTaken = true;
  }

  passOn(): void {
    this.suspendedBecause = undefined;
    this.refuseWaiting(LONGEST_WAIT_MS, "SQLite cannot keep up");
    const [next] = this.urgent.size > 0 ? this.urgent : this.waiting;
    this.isTaken = next !== undefined;
    if (!next) return;
    this.remove(next);
    next.resolve();
  }

  /** Refuses those who have waited at least this long. */
  refuseWaiting(waitedMs: number, problem: string): void {
    const cutoff = performance.now() - waitedMs;
    for (const waiter of this.waiting) {
      if (waiter.since > cutoff) return;
      this.remove(waiter);
      waiter.reject(new StoreError(problem));
    }
  }

  /** Refuses everyone until the current turn ends. */
  suspend(problem: string): void {
    this.suspendedBecause = problem;
    this.refuseWaiting(0, problem);
  }

  private remove(waiter: Waiter): void {
    this.waiting.delete(waiter);
    this.urgent.delete(waiter);
  }
}
