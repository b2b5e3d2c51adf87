/** A message this small arrives within one flow-control window and is answered at once, so it is never held. */
const NEVER_HELD_BYTES = 64 * 1024;

/** Bounds the bytes of the bodies that are being received or read. */
export class BodyBudget {
  held = 0;

  constructor(private readonly limit: () => number) {}

  /** The bytes to give back afterwards, or undefined if there is no room. One body alone always fits. */
  take(size: number): number | undefined {
    if (size <= NEVER_HELD_BYTES) return 0;
    if (this.held > 0 && this.held + size > this.limit()) return undefined;
    this.held += size;
    return size;
  }

  giveBack(bytes: number): void {
    this.held -= bytes;
  }
}
