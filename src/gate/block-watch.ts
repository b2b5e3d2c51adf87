// The blocks in force. Calls are judged from memory, which keeps what it last read while the store is down.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { type Block, BlockSet } from "../access/blocks.js";
import { type Address, formatAddress } from "../base/address.js";
import {
  type BlockRevision,
  blocksInForce,
  forgetReader,
  latestChange,
  NOTE_EVERY_MS,
  noteReader,
} from "../store/blocks.js";
import type { Store } from "../store/store.js";
import type { Database } from "../store/tables.js";
import { addGauge } from "../telemetry/gauge.js";

/** A timer cannot wait for a month, and does not follow a clock that is set. */
const MAX_TIMER_MS = 10_000;
/** Blocks that run out in quick succession are dropped together. */
const MIN_TIMER_MS = 250;

export class BlockWatch {
  /** Each change makes a new one. */
  current: BlockSet = new BlockSet([]);
  /** How many changes have been read from the store. A block that runs out is none. */
  loads = 0;
  private readonly id = randomUUID();
  private place = "";
  private server: { readonly wasCalled: boolean } = { wasCalled: false };
  private taken: BlockRevision | undefined;
  private readAt = Date.now();
  private notedAt = 0;
  private expiring: NodeJS.Timeout | undefined;
  private noting: Promise<void> | undefined;
  private isLate = false;
  private isClosed = false;

  /** `onChange` is called after the first reading, and whenever a block is set, is lifted or runs out. */
  constructor(
    private readonly store: Store | undefined,
    registry: Registry,
    private readonly log: Logger,
    private readonly onChange: () => void,
  ) {
    if (!store) return;
    addGauge(registry, "waybill_gate_blocks", "Blocks in force.", () => this.current.blocks.length);
    addGauge(
      registry,
      "waybill_gate_blocks_age_seconds",
      "Since the blocks were last read, or else the start.",
      () => (Date.now() - this.readAt) / 1000,
    );
  }

  /** False until the store has been read once. */
  get isLoaded(): boolean {
    return !this.store || this.taken !== undefined;
  }

  /** The first attempt to read, by the gate whose `server` listens at `address`. */
  async start(address: Address, server: BlockWatch["server"]): Promise<void> {
    this.server = server;
    this.place = `${hostname()} at ${formatAddress(address)}`;
    await this.sync().finally(() => {
      this.isLate = !this.isLoaded;
    });
  }

  /** Must not run twice at once. */
  async sync(): Promise<void> {
    const db = await this.store?.watching();
    if (!db) return;
    // First, so that a change between the two queries is read again and not missed.
    const latest = await latestChange(db);
    if (!isDeepStrictEqual(latest, this.taken)) await this.load(db, latest);
    this.readAt = Date.now();
    if (this.isClosed || this.readAt - this.notedAt < NOTE_EVERY_MS) return;
    // Also if it fails: each wait for a locked SQLite file holds up the reads of calls.
    this.notedAt = this.readAt;
    const isFirst = !this.noting;
    this.noting = this.note(db, latest, isFirst);
    await this.noting;
  }

  /** From here on, `waybill block` does not wait for this gate. */
  async close(): Promise<void> {
    this.isClosed = true;
    if (!this.store || !this.noting) return;
    await Promise.allSettled([this.noting]);
    await forgetReader(await this.store.ready(), this.place);
  }

  private async note(db: Database, { revision }: BlockRevision, isFirst: boolean): Promise<void> {
    // A gate that crashed here has left its note behind.
    if (isFirst) await forgetReader(db, this.place);
    const was_called = this.server.wasCalled ? 1 : 0;
    await noteReader(db, { id: this.id, place: this.place, revision, seen_at: this.readAt, was_called });
  }

  private async load(db: Database, latest: BlockRevision): Promise<void> {
    const blocks = await blocksInForce(db, Date.now())
      .select(["id", "issuer", "caller", "token", "name", "tool", "expires_at"])
      .execute();
    if (this.isLate && !this.isLoaded) this.log.info("the gate has read the blocks, and passes calls");
    this.taken = latest;
    this.loads++;
    this.notedAt = 0;
    this.enforce(blocks);
  }

  private enforce(blocks: readonly Block[]): void {
    if (blocks.length + this.current.blocks.length > 0) this.log.info({ blocks: blocks.length }, "the blocks changed");
    this.current = new BlockSet(blocks);
    this.awaitExpiry(blocks.reduce((first, block) => Math.min(first, block.expires_at ?? Infinity), Infinity));
    this.onChange();
  }

  private awaitExpiry(time: number): void {
    clearTimeout(this.expiring);
    if (time === Infinity) return;
    const check = (): void => {
      const now = Date.now();
      if (now < time) this.awaitExpiry(time);
      else this.enforce(this.current.blocks.filter((block) => (block.expires_at ?? Infinity) > now));
    };
    this.expiring = setTimeout(check, Math.min(Math.max(time - Date.now(), MIN_TIMER_MS), MAX_TIMER_MS)).unref();
  }
}
