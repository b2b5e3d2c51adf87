// Which MCP sessions and tasks each caller holds. Unlike A2A's records, any caller can make these at will, so each
// caller has a bound. Their holder never changes, so a replica may remember what it has read.
import { type Expression, type SqlBool, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { batchesOf } from "../base/batches.js";
import { fullDigestOf } from "../base/digest.js";
import type { Job } from "../base/part.js";
import { batchedReader, LOOKUP_BATCH } from "./batched-reader.js";
import { StoreError } from "./engine.js";
import type { Store } from "./store.js";
import type { Database, HoldingRow } from "./tables.js";

/** Of each kind, for each caller. */
const MAX_HOLDINGS = 10_000;
/**
 * How long a replica goes by its memory. What has ended is kept from other callers for as long. Meanwhile a replica
 * may pass the owner's calls in a session that has ended through another.
 */
const TRUST_MS = 30_000;
const SWEEP_EVERY_MS = 10 * 60_000;
const MAX_CACHE_BYTES = 32 * 1024 * 1024;
/** An entry's key and bookkeeping, generously. */
const ENTRY_BYTES = 320;

export interface Holding {
  /** Such as `session` or `task`. Each kind has a bound of its own. */
  readonly kind: string;
  /** Where the id is unique, such as a server. */
  readonly scope: string;
  readonly id: string;
  /** A principal's key. */
  readonly owner: string;
}

type Names = Pick<HoldingRow, "key" | "holder">;

interface Known {
  readonly data: string;
  readonly checkedAt: number;
  usedAt: number;
}

const namesOf = ({ kind, scope, id, owner }: Holding): Names => ({
  key: fullDigestOf([kind, scope, id]),
  holder: fullDigestOf([kind, owner]),
});

export class Holdings {
  /** By key and holder, so that another's record takes as long to miss as one that does not exist. */
  private readonly known = new LRUCache<string, Known>({
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: ({ data }) => 2 * data.length + ENTRY_BYTES,
  });
  /** When each key was last used, the oldest first, unless the store has been told. */
  private readonly used = new Map<string, number>();
  private readonly kept = new Set<Names>();
  private readonly read = batchedReader(async (keys) =>
    (await this.store.ready()).selectFrom("holdings").selectAll().where("key", "in", keys).execute(),
  );

  constructor(
    private readonly store: Store,
    private readonly idleMs: () => number,
    private readonly bound = MAX_HOLDINGS,
  ) {}

  jobs(onFault: (error: unknown) => void): Job[] {
    return [
      { pauseMs: () => this.trustMs, run: () => this.markUsed().catch(onFault) },
      { pauseMs: () => Math.min(SWEEP_EVERY_MS, this.idleMs()), run: () => this.sweep().catch(onFault) },
    ];
  }

  /** The record's data, if it is this owner's, and it then counts as used. One that is known outlasts an outage. */
  async find(holding: Holding): Promise<string | undefined> {
    const names = namesOf(holding);
    const now = Date.now();
    const remembered = this.known.get(names.key + names.holder);
    const known = remembered && now - remembered.checkedAt < this.trustMs ? remembered : await this.check(names, now);
    if (!known) return undefined;
    this.noteUse(names, now);
    return known.data;
  }

  /** Whether it is a live record of some other owner. This always asks the store. */
  async isAnothers(holding: Holding): Promise<boolean> {
    const { key, holder } = namesOf(holding);
    const row = await this.read(key);
    return row !== undefined && row.holder !== holder && row.used_at >= Date.now() - this.idleMs() - this.trustMs;
  }

  /** The data of each record of one kind that this owner has. This always asks the store. */
  async all(kind: string, owner: string): Promise<string[]> {
    const db = await this.store.ready();
    const live = db
      .selectFrom("holdings")
      .where("holder", "=", fullDigestOf([kind, owner]))
      .where("used_at", ">", 0);
    return (await live.select("data").execute()).map(({ data }) => data);
  }

  /** Makes the record, durably, unless there is one. Gives the data that it then has, or undefined if it is another's. */
  async claim(holding: Holding, data = ""): Promise<string | undefined> {
    const names = namesOf(holding);
    if (await this.insert(names, data)) return data;
    const isFree = sql<SqlBool>`key = ${names.key} and (${this.isGone()} or (ended_at is not null and holder = ${names.holder}))`;
    await this.store.transaction("holdings", (db) => this.remove(db, isFree, 1));
    if (await this.insert(names, data)) return data;
    this.known.delete(names.key + names.holder);
    return this.find(holding);
  }

  /** Replaces the data of this owner's record. Another replica that knows the record keeps the old for a while. */
  async amend(holding: Holding, data: string): Promise<void> {
    const names = namesOf(holding);
    const db = await this.store.ready();
    const own = db.updateTable("holdings").where((row) => row.and(names));
    const amended = await own.where("ended_at", "is", null).set({ data }).returning("key").executeTakeFirst();
    if (amended) this.remember(names, data, Date.now());
  }

  /** Ends the record, if it is this owner's. */
  async release(holding: Holding): Promise<void> {
    const names = namesOf(holding);
    this.known.delete(names.key + names.holder);
    const db = await this.store.ready();
    await db
      .updateTable("holdings")
      .set({ data: "", used_at: 0, ended_at: Date.now() })
      .where((row) => row.and(names))
      .execute();
    // A lookup may have come in between.
    this.known.delete(names.key + names.holder);
  }

  /** A record that has been found or claimed counts as used until `signal` is aborted. */
  keep(holding: Holding, signal: AbortSignal): void {
    if (signal.aborted) return;
    const names = namesOf(holding);
    this.kept.add(names);
    signal.addEventListener("abort", () => {
      this.kept.delete(names);
      this.noteUse(names, Date.now());
    });
  }

  /** Tells the store what has been used, so that no call has to. */
  async markUsed(): Promise<void> {
    const now = Date.now();
    for (const names of this.kept) this.noteUse(names, now);
    for (const uses of batchesOf([...this.used], LOOKUP_BATCH)) {
      const batch = new Map(uses);
      await this.mark([...batch.keys()], Math.max(...batch.values()));
      for (const [key, time] of batch) if (this.used.get(key) === time) this.used.delete(key);
    }
  }

  /** Deletes what has expired or ended, in batches so that requests get their turn. */
  async sweep(): Promise<void> {
    const batch = (db: Database): Promise<number> => this.remove(db, this.isGone(), LOOKUP_BATCH);
    while ((await this.store.transaction("holdings", batch)) === LOOKUP_BATCH);
  }

  private get trustMs(): number {
    return Math.min(TRUST_MS, this.idleMs() / 4);
  }

  private noteUse({ key, holder }: Names, now: number): void {
    const known = this.known.get(key + holder);
    if (known) known.usedAt = now;
    this.used.delete(key);
    this.used.set(key, now);
  }

  private async check({ key, holder }: Names, now: number): Promise<Known | undefined> {
    const remembered = this.known.get(key + holder);
    const oldest = now - this.idleMs();
    let row: HoldingRow | undefined;
    try {
      row = await this.read(key);
    } catch (error) {
      if (!(error instanceof StoreError && remembered && remembered.usedAt >= oldest)) throw error;
      // So that not every call waits for a store that is silent.
      return this.remember({ key, holder }, remembered.data, now);
    }
    const isOwn = row?.holder === holder && row.ended_at === null;
    const usedAt = Math.max(row?.used_at ?? 0, remembered?.usedAt ?? 0);
    if (row && isOwn && usedAt >= oldest) return this.remember(row, row.data, now);
    this.known.delete(key + holder);
    return undefined;
  }

  private remember({ key, holder }: Names, data: string, now: number): Known {
    const known = { data, checkedAt: now, usedAt: now };
    this.known.set(key + holder, known);
    return known;
  }

  /** False if the key is taken. A trigger counts the row. */
  private async insert(names: Names, data: string): Promise<boolean> {
    const db = await this.store.ready();
    const now = Date.now();
    const inserted = await db
      .insertInto("holdings")
      .values({ ...names, data, used_at: now })
      .onConflict((conflict) => conflict.column("key").doNothing())
      .returning(db.selectFrom("holders").select("count").where("holder", "=", names.holder).as("earlier"))
      .executeTakeFirst();
    if (!inserted) return false;
    if ((inserted.earlier ?? 0) >= this.bound) await this.makeRoom(names.holder);
    this.remember(names, data, now);
    return true;
  }

  /** Takes a hundredth of the bound at once, so that few claims have to. */
  private async makeRoom(holder: string): Promise<void> {
    await this.markUsed();
    await this.store.transaction("holdings", async (db) => {
      const found = await db.selectFrom("holders").select("count").where("holder", "=", holder).executeTakeFirst();
      const excess = (found?.count ?? 0) - this.bound;
      if (excess > 0) await this.remove(db, sql`holder = ${holder}`, excess + Math.floor(this.bound / 100));
    });
  }

  private async mark(keys: readonly string[], time: number): Promise<void> {
    const db = await this.store.ready();
    // A row that is locked is being marked or deleted by another replica.
    const rows = db.selectFrom("holdings").select("key").where("key", "in", keys).where("ended_at", "is", null);
    await db
      .updateTable("holdings")
      .set({ used_at: time })
      .where("used_at", "<", time)
      .where("key", "in", rows.modifyEnd(this.store.skipLocked))
      .execute();
  }

  /** No replica takes such a record for live. */
  private isGone(): Expression<SqlBool> {
    const trusted = Date.now() - this.trustMs;
    return sql`(used_at < ${trusted - this.idleMs()} and coalesce(ended_at, 0) < ${trusted})`;
  }

  /** Deletes the least recently used of the rows that meet `condition`, and says how many. Needs the lock "holdings". */
  private async remove(db: Database, condition: Expression<SqlBool>, most: number): Promise<number> {
    const oldest = db.selectFrom("holdings").select("key").where(condition).orderBy("used_at").limit(most);
    const removed = await db
      .deleteFrom("holdings")
      .where("key", "in", oldest.modifyEnd(this.store.skipLocked))
      .returning(["key", "holder"])
      .execute();
    const counts = new Map<string, number>();
    for (const { key, holder } of removed) {
      this.known.delete(key + holder);
      counts.set(holder, (counts.get(holder) ?? 0) + 1);
    }
    if (removed.length === 0) return 0;
    const holders = [...counts.keys()];
    const cases = [...counts].map(([holder, count]) => sql`when ${holder} then ${sql.lit(count)}`);
    await db
      .updateTable("holders")
      .set({ count: sql`count - case holder ${sql.join(cases, sql` `)} end` })
      .where("holder", "in", holders)
      .execute();
    await db.deleteFrom("holders").where("holder", "in", holders).where("count", "=", 0).execute();
    return removed.length;
  }
}
