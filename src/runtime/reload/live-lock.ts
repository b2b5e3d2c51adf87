// Follows waybill.lock, for the gate and for approvals.
import { existsSync, statSync } from "node:fs";
import { deserialize } from "node:v8";
import pLimit from "p-limit";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { InputError, messageOf } from "../../base/errors.js";
import { forEachPaced } from "../../base/paced.js";
import type { Lock, LockedServer, LockSource } from "../../config/lock.js";
import { lockAsBytes } from "../threads/lock-bytes.js";
import { withSideThread } from "../threads/side-thread.js";
import { sightingOf } from "./arrivals.js";
import { Watcher } from "./watcher.js";

/** A larger lock would keep the gate from its calls while it is parsed. */
const SMALL_BYTES = 128 * 1024;

export class LiveLock implements LockSource {
  current: Lock = new Map();
  private taken: { readonly state: string; readonly digest: string } | undefined;
  /** It gives the file's state in place of its text, which may be too long for this thread to read. */
  private readonly watcher = new Watcher((file) => sightingOf(file).state, { cutsShow: true });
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
    if (!reading || (!this.taken && !existsSync(this.file))) return;
    if ("problem" in reading) throw new InputError(reading.problem);
    if (reading.text === this.taken?.state) return;
    const { digest, servers } = await withSideThread(async (sideThread) => {
      const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
      const read = size <= SMALL_BYTES ? lockAsBytes : (await sideThread()).lockAsBytes;
      return read(this.file, this.taken?.digest);
    });
    this.taken = { state: reading.text, digest };
    if (!servers) return;
    const lock = new Map<string, LockedServer>();
    await forEachPaced(servers, ([name, bytes]) => lock.set(name, deserialize(bytes)));
    this.current = lock;
    for (const listener of this.listeners) listener();
    this.log.info({ servers: this.current.size }, "lock loaded");
  }
}
