/** A message this small arrives in one or two reads and is answered at once, so it is never held. */
const NEVER_HELD_BYTES = 64 * 1024;

/** The part of a budget that one user has. It follows the size of what that user holds. */
export interface Share {
  bytes: number;
}

interface Waiter {
  readonly size: number;
  readonly since: number;
  end(hasRoom: boolean): void;
}

const charged = (size: number): number => (size <= NEVER_HELD_BYTES ? 0 : size);

/**
 * Bounds the bytes of the bodies that are being received or read. A request can be refused, so it takes room or fails.
 * A reply's call has run already, so it waits for room, and comes before any request.
 */
export class BodyBudget {
  held = 0;
  /** Oldest first. */
  private readonly waiters = new Map<Share, Waiter>();
  /** It alone may grow while the limit is passed. Otherwise replies that each hold a part would wait for each other. */
  private lastGrown: Share | undefined;

  constructor(private readonly limit: () => number) {}

  /** How long the oldest of the waiting replies has waited. */
  get delayMs(): number {
    const [oldest] = this.waiters.values();
    return oldest ? performance.now() - oldest.since : 0;
  }

  /** The bytes to give back afterwards, or undefined if there is no room. One body alone always fits. */
  take(size: number): number | undefined {
    if (!this.hasRoomFor(size)) return undefined;
    this.held += charged(size);
    return charged(size);
  }

  giveBack(bytes: number): void {
    this.held -= bytes;
    for (const [share, { size, end }] of this.waiters) {
      if (!this.mayGrow(share)) continue;
      this.grow(share, size);
      end(true);
    }
  }

  /** Whether `share` could have this size at once, within the limit. */
  hasRoomFor(size: number, share: Share = { bytes: 0 }): boolean {
    const others = this.held - share.bytes;
    return charged(size) <= share.bytes || others === 0 || others + size <= this.limit();
  }

  /** Gives `share` this size, whatever the limit. */
  resize(share: Share, size: number): void {
    const freed = share.bytes - charged(size);
    share.bytes = charged(size);
    if (freed !== 0) this.giveBack(freed);
  }

  /** Resolves with true once `share` has at least this size, and with false after `timeoutMs` or a `release`. */
  async waitFor(share: Share, size: number, timeoutMs?: number): Promise<boolean> {
    if (charged(size) <= share.bytes) return true;
    if (this.mayGrow(share)) {
      this.grow(share, size);
      return true;
    }
    return new Promise((resolve) => {
      const end = (hasRoom: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(share);
        resolve(hasRoom);
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs, false);
      this.waiters.set(share, { size, since: performance.now(), end });
    });
  }

  release(share: Share): void {
    this.waiters.get(share)?.end(false);
    this.resize(share, 0);
  }

  private mayGrow(share: Share): boolean {
    const isLeading = share === this.lastGrown || !this.lastGrown?.bytes;
    return this.held <= this.limit() || isLeading;
  }

  private grow(share: Share, size: number): void {
    this.held += size - share.bytes;
    share.bytes = size;
    this.lastGrown = share;
  }
}
