// Follows waybill.lock, for the gate and for approvals.
import { existsSync, statSync, watchFile } from "node:fs";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { messageOf } from "../../base/errors.js";
import type { Lock, LockSource } from "../../config/lock.js";
import { type PackedLock, readPackedLock, unpackLock } from "../../config/packed-lock.js";
import { SideThread } from "../threads/side-thread.js";

const POLL_MS = 500;
/** A larger lock would keep the gate from its calls while it is parsed. */
const SMALL_BYTES = 128 * 1024;

export class LiveLock implements LockSource {
  current: Lock = new Map();
  private digest: string | undefined;
  private readonly inTurn = pLimit(1);
  private readonly listeners: (() => void)[] = [];
  private readonly stale: Gauge;

  /** Throws an `InputError` if the file is there and is no lock. */
  constructor(
    private readonly file: string,
    registry: Registry,
    private readonly log: Logger,
  ) {
    this.stale = new Gauge({
      name: "waybill_lock_stale",
      help: "1 while waybill.lock is invalid or gone, and an older one is in force.",
      registers: [registry],
    });
    watchFile(file, { interval: POLL_MS, persistent: false }, () => this.reload());
    if (existsSync(file)) this.take(readPackedLock(file, undefined));
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** A lock that vanishes stays in force, since a checkout or a deployment can remove a file for a moment. */
  reload(): void {
    // A reading that waits for its turn will take this change along.
    if (this.inTurn.pendingCount > 0) return;
    void this.inTurn(async () => {
      try {
        if (this.digest !== undefined || existsSync(this.file)) this.take(await this.read());
        this.stale.set(0);
      } catch (error) {
        this.stale.set(1);
        this.log.error({ problem: messageOf(error) }, "the lock cannot be used, so the old one stays");
      }
    });
  }

  private async read(): Promise<PackedLock | undefined> {
    const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= SMALL_BYTES) return readPackedLock(this.file, this.digest);
    const thread = new SideThread();
    return thread.calls.readPackedLock(this.file, this.digest).finally(() => thread.end());
  }

  private take(packed: PackedLock | undefined): void {
    if (!packed) return;
    this.current = unpackLock(packed);
    this.digest = packed.digest;
    for (const listener of this.listeners) listener();
    this.log.info({ servers: this.current.size }, "lock loaded");
  }
}
