// Follows waybill.lock, for the gate and for approvals.
import { existsSync } from "node:fs";
import { deserialize } from "node:v8";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { InputError, messageOf } from "../../base/errors.js";
import { forEachPaced } from "../../base/paced.js";
import { type Lock, type LockedServer, type LockSource, parseLock } from "../../config/lock.js";
import { withSideThread } from "../threads/side-thread.js";
import { Watcher } from "./watcher.js";

/** A larger lock would keep the gate from its calls while it is parsed. */
const SMALL_CHARACTERS = 128 * 1024;

async function lockIn(text: string, file: string): Promise<Lock> {
  if (text.length <= SMALL_CHARACTERS) return parseLock(text, file);
  const servers = await withSideThread(async (sideThread) => (await sideThread()).lockAsBytes(text, file));
  const lock = new Map<string, LockedServer>();
  await forEachPaced(servers, ([name, bytes]) => lock.set(name, deserialize(bytes)));
  return lock;
}

export class LiveLock implements LockSource {
  current: Lock = new Map();
  private text: string | undefined;
  private readonly watcher = new Watcher({ cutsShow: true });
  private readonly inTurn = pLimit(1);
  private readonly listeners: (() => void)[] = [];
  private readonly stale: Gauge;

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
  }

  /** Throws an `InputError` if the file is there and is no lock. */
  async start(): Promise<void> {
    await this.takeFile();
    void this.watcher.watch(() => this.reload());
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
        await this.watcher.poll();
        await this.takeFile();
        this.stale.set(0);
      } catch (error) {
        this.stale.set(1);
        this.log.error({ problem: messageOf(error) }, "the lock cannot be used, so the old one stays");
      }
    });
  }

  private async takeFile(): Promise<void> {
    const [reading] = await this.watcher.read([this.file], false);
    if (!reading || (this.text === undefined && !existsSync(this.file))) return;
    if ("problem" in reading) throw new InputError(reading.problem);
    if (reading.text === this.text) return;
    this.current = await lockIn(reading.text, this.file);
    this.text = reading.text;
    for (const listener of this.listeners) listener();
    this.log.info({ servers: this.current.size }, "lock loaded");
  }
}
