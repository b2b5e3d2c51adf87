// Writes the rows of calls: in order, in batches, and again until the store has them.

import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Registry } from "prom-client";
import { backoffMs } from "../base/backoff.js";
import type { ErrorCode } from "../base/errors.js";
import { StoreError } from "../store/engine.js";
import { renewLeases } from "../store/leases.js";
import type { Store } from "../store/store.js";
import { Tally } from "../telemetry/tally.js";
import { Backlog } from "./backlog.js";
import { firstBatch, type Write, writeBatch } from "./batch.js";
import { type AuditEntry, type AuditEvent, rowOf } from "./trail.js";

/** How long a call waits for its row before it is refused. Envoy waits 10 s for the gate. */
const BEFORE_WAIT_MS = 5000;
/** How long a result waits for its row before it goes to the client anyway. */
const AFTER_WAIT_MS = 2000;
const FIRST_RETRY_MS = 50;
const SLOWEST_RETRY_MS = 1000;
/** About what a row takes in memory besides its details. */
const ROW_BYTES = 1024;

/** A full backlog drops these. No call ran for them, so refusing new calls would not limit their number. */
const DROPPABLE_EVENTS: ReadonlySet<AuditEvent> = new Set(["refused", "replayed"]);

export interface AfterOptions extends Pick<Write, "change" | "unless"> {
  /** Rows with the same key, from any replicas, are written once. It is random by default. */
  readonly key?: string | undefined;
  /** The size of what `change` holds on to, such as a reply. */
  readonly bytes?: number | undefined;
}

interface Queued extends Write {
  /** Only a row that follows a call is retried. If a row that precedes a call fails, the call is refused instead. */
  readonly followsCall: boolean;
  /** Ends the caller's wait. Only the first answer counts. */
  answer(failure?: unknown): void;
}

export class TrailWriter {
  private readonly backlog: Backlog<Queued>;
  private readonly dropped: Tally;
  /** The calls whose endings this writer owes. */
  private readonly held = new Set<string>();
  /** The loop that writes the backlog, while it runs. */
  private writing: Promise<void> | undefined;
  /** Attempts that have failed in a row. */
  private failures = 0;
  /** Cuts short the wait before the next attempt. */
  private endPause = (): void => {};

  constructor(
    private readonly store: Store,
    registry: Registry,
    private readonly onError: (error: unknown) => void,
  ) {
    this.backlog = new Backlog(registry);
    this.dropped = new Tally(registry, "waybill_audit_dropped_rows_total", "Audit rows that were given up.", ["cause"]);
    for (const cause of ["backlog_full", "fault"]) this.dropped.add([cause], 0);
  }

  /** Whether rows are waiting because the store has failed to take them. */
  get isBehind(): boolean {
    return this.failures > 0;
  }

  /** Throws a `StoreError` while the backlog is full. */
  checkRoom(): void {
    if (this.backlog.isFull) throw new StoreError(`the audit backlog is full, with ${this.backlog.size} rows`);
  }

  /** A row that must be durable before its call is forwarded. Rejects if it is not. */
  async before(entry: AuditEntry): Promise<void> {
    this.checkRoom();
    // The store may be back, and this call should not wait to find out.
    this.endPause();
    const failure = await this.enqueue(entry, {}, false);
    if (failure) throw failure;
  }

  /**
   * A row that follows a call. Resolves once it is durable, or as soon as the store proves slow or down, and then the
   * row stays queued. Never rejects.
   */
  async after(entry: AuditEntry, options: AfterOptions = {}): Promise<void> {
    if (this.backlog.isFull && DROPPABLE_EVENTS.has(entry.event)) return this.dropped.add(["backlog_full"]);
    const answered = this.enqueue(entry, options, true);
    if (this.failures === 0) await answered;
  }

  /** Keeps a forwarded call from being recorded as lost, until a row that `ends` it is stored. */
  hold(callId: string): void {
    this.held.add(callId);
  }

  /** For a call that this gate will not end. */
  release(callId: string): void {
    this.held.delete(callId);
  }

  /** Must be called several times in each lease. */
  async renew(): Promise<void> {
    if (this.held.size > 0) await renewLeases(this.store, [...this.held]);
  }

  /** Waits this long for the backlog to empty. Rows that are left go to `onError`, as `UnwrittenRows`. */
  async drain(timeoutMs: number): Promise<void> {
    this.endPause();
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      void Promise.resolve(this.writing).then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
    if (this.backlog.size > 0) this.onError(new UnwrittenRows(this.backlog.size));
  }

  /** Resolves with the reason why the row is not durable, if it is not. */
  private enqueue(entry: AuditEntry, options: AfterOptions, followsCall: boolean): Promise<unknown> {
    const { key = randomUUID(), change, unless, bytes = 0 } = options;
    return new Promise((resolve) => {
      const timer = setTimeout(
        () => this.fail(queued, new StoreError("the audit row was not written in time")),
        followsCall ? AFTER_WAIT_MS : BEFORE_WAIT_MS,
      );
      const queued: Queued = {
        row: rowOf(entry, key),
        bytes: ROW_BYTES + Buffer.byteLength(entry.details ?? "") + bytes,
        change,
        unless,
        followsCall,
        answer(failure) {
          clearTimeout(timer);
          resolve(failure);
        },
      };
      this.backlog.add(queued);
      this.writing ??= this.writeAll();
    });
  }

  /** Tells the caller that its row is not durable. A row that follows a call stays queued, and any other is given up. */
  private fail(queued: Queued, failure: unknown): void {
    if (!queued.followsCall) this.backlog.delete(queued);
    queued.answer(failure);
  }

  private async writeAll(): Promise<void> {
    // The rows of one turn of the event loop share a batch.
    await setImmediate();
    while (this.backlog.size > 0) await this.attempt();
    this.failures = 0;
    this.writing = undefined;
  }

  private async attempt(): Promise<void> {
    const due = [...this.backlog];
    try {
      await this.write(firstBatch(due));
      this.failures = 0;
    } catch (error) {
      for (const queued of due) this.fail(queued, error);
      await this.backOff(error);
    }
  }

  private async backOff(error: unknown): Promise<void> {
    const left = [...this.backlog];
    const followers = left.filter(({ followsCall }) => followsCall);
    for (const queued of followers) queued.answer(error);
    // The failure of a row that precedes a call is reported where that call is refused.
    if (followers.length > 0) this.onError(error);
    const pauseMs = backoffMs(FIRST_RETRY_MS, SLOWEST_RETRY_MS, this.failures++);
    // No pause if a new call is waiting for its row: it gets an attempt at once.
    if (left.length > 0 && followers.length === left.length) await this.pause(pauseMs);
  }

  /** Rejects only with a `StoreError`. Any other error is the fault of one row, which is found by writing each alone. */
  private async write(batch: readonly Queued[]): Promise<void> {
    try {
      await writeBatch(this.store, batch);
      for (const queued of batch) this.finish(queued);
    } catch (error) {
      if (error instanceof StoreError) throw error;
      for (const queued of batch) {
        if (batch.length > 1) await this.write([queued]);
        else await this.salvage(queued, error);
      }
    }
  }

  /** Writes a row that follows a call without its `change` and `unless`, in case the fault is in one of those. */
  private async salvage(queued: Queued, fault: unknown): Promise<void> {
    if (!queued.followsCall) return this.finish(queued, fault);
    this.onError(fault);
    await writeBatch(this.store, [{ row: queued.row, bytes: queued.bytes }]).catch((error) => {
      if (error instanceof StoreError) throw error;
      this.dropped.add(["fault"]);
    });
    this.finish(queued);
  }

  private finish(queued: Queued, failure?: unknown): void {
    this.backlog.delete(queued);
    if (queued.row.ends_call) this.release(queued.row.ends_call);
    queued.answer(failure);
  }

  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      this.endPause = resolve;
      setTimeout(resolve, ms).unref();
    });
  }
}

/** Reported once, at shutdown, so its log line must not be throttled. */
export class UnwrittenRows extends StoreError {
  override readonly code: ErrorCode = "rows_unwritten";

  constructor(readonly rows: number) {
    super(`${rows} audit rows could not be written before shutdown`);
  }
}
