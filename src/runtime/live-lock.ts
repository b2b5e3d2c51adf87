// Follows waybill.lock, for the gate and for approvals.
import { watchFile } from "node:fs";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { messageOf } from "../base/errors.js";
import { readText, readTextIfAny } from "../base/read-text.js";
import { type Lock, type LockSource, parseLock } from "../config/lock.js";

const POLL_MS = 500;

export class LiveLock implements LockSource {
  current: Lock = new Map();
  private text: string | undefined;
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
    this.take(readTextIfAny(file));
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** A lock that vanishes stays in force, since a checkout or a deployment can remove a file for a moment. */
  reload(): void {
    try {
      this.take(this.text === undefined ? readTextIfAny(this.file) : readText(this.file));
      this.stale.set(0);
    } catch (error) {
      this.stale.set(1);
      this.log.error({ problem: messageOf(error) }, "the lock cannot be used, so the old one stays");
    }
  }

  private take(text: string | undefined): void {
    if (text === undefined || text === this.text) return;
    this.current = parseLock(text, this.file);
    this.text = text;
    for (const listener of this.listeners) listener();
    this.log.info({ servers: this.current.size }, "lock loaded");
  }
}
