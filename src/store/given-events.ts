// The event ids that the gate has given to each caller. Most events do not wait for the store: their ids follow in a batch.
import { setTimeout } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { batchesOf } from "../base/batches.js";
import { fullDigestOf } from "../base/digest.js";
import { LOOKUP_BATCH } from "./batched-reader.js";
import type { Store } from "./store.js";
import type { Database, GivenEventRow } from "./tables.js";

/** The newest are kept, for each caller. */
const MAX_GIVEN_EVENTS = 50_000;
const KEPT_MS = 24 * 60 * 60_000;
/**
 * Ids gather for this long, so that the streams of a replica share a write. A gate that is killed forgets those, and a
 * GET that names one has nothing replayed.
 */
const GATHER_MS = 20;
const RETRY_MS = 1000;
/** Between the looks for an id that another replica may be about to write. */
const PAUSES_MS: readonly number[] = [50, 100, 250, 600];
const MAX_COUNTED_HOLDERS = 10_000;

export interface EventReceiver {
  /** A principal's key. */
  readonly owner: string;
  /** Where the ids have a meaning, such as a server and a session. */
  readonly scope: string;
}

const digest = (...parts: string[]): string => fullDigestOf(parts).slice(0, 22);
const keyOf = ({ owner, scope }: EventReceiver, eventId: string): string => digest(digest(owner), scope, eventId);

export class GivenEvents {
  /** By key. While the store is down or behind, the newest wait for it. */
  private readonly unsaved = new LRUCache<string, GivenEventRow>({ max: MAX_GIVEN_EVENTS });
  /** How many rows this replica has written for each holder since it last enforced the bound. */
  private readonly added = new LRUCache<string, number>({ max: MAX_COUNTED_HOLDERS });
  private isSaving = false;
  private isStoreDown = false;

  constructor(
    private readonly store: Store,
    private readonly onFault: (error: unknown) => void,
    private readonly pausesMs = PAUSES_MS,
    private readonly bound = MAX_GIVEN_EVENTS,
  ) {}

  /**
   * An id that is given again counts as new. `word` is kept with each. Resolves when their events may pass, which is
   * after the write if `isDurable`, or if a full batch waits: a flood must slow itself, and not hold up others' ids.
   */
  async add(receiver: EventReceiver, eventIds: readonly string[], word = "", isDurable = false): Promise<void> {
    const holder = digest(receiver.owner);
    const now = Date.now();
    const rows = [...new Set(eventIds)].map((id) => ({ key: keyOf(receiver, id), holder, given_at: now, word }));
    if (!this.isStoreDown && (isDurable || this.unsaved.size + rows.length > LOOKUP_BATCH)) {
      for (const { key } of rows) this.unsaved.delete(key);
      if (await this.tryWriting(rows)) return;
    }
    for (const row of rows) this.unsaved.set(row.key, row);
    if (!this.isSaving) void this.keepSaving();
  }

  /** The word that is kept with this id. Undefined if no replica has given it. */
  async find(receiver: EventReceiver, eventId: string): Promise<string | undefined> {
    let word = await this.look(receiver, eventId);
    for (const pauseMs of this.pausesMs) {
      if (word !== undefined) break;
      await setTimeout(pauseMs);
      word = await this.look(receiver, eventId);
    }
    return word;
  }

  private async look(receiver: EventReceiver, eventId: string): Promise<string | undefined> {
    const key = keyOf(receiver, eventId);
    const unsaved = this.unsaved.peek(key);
    if (unsaved) return unsaved.word;
    const db = await this.store.ready();
    return (await db.selectFrom("given_events").select("word").where("key", "=", key).executeTakeFirst())?.word;
  }

  /** Writes the ids that wait at this moment, the oldest first. A failure goes to `onFault`. */
  async save(): Promise<void> {
    await this.tryWriting([...this.unsaved.rvalues()] as GivenEventRow[]);
  }

  /** A background job: deletes what has expired, in batches so that requests get their turn. */
  async sweep(): Promise<void> {
    const db = await this.store.ready();
    const expired = db
      .selectFrom("given_events")
      .select("key")
      .where("given_at", "<", Date.now() - KEPT_MS);
    const batch = expired.limit(LOOKUP_BATCH).modifyEnd(this.store.skipLocked);
    const sweep = db.deleteFrom("given_events").where("key", "in", batch).returning("key");
    while ((await sweep.execute()).length === LOOKUP_BATCH);
  }

  private async keepSaving(): Promise<void> {
    this.isSaving = true;
    while (this.unsaved.size > 0) {
      await setTimeout(this.isStoreDown ? RETRY_MS : GATHER_MS, undefined, { ref: false });
      await this.save();
    }
    this.isSaving = false;
  }

  private async tryWriting(rows: readonly GivenEventRow[]): Promise<boolean> {
    try {
      for (const batch of batchesOf(rows, LOOKUP_BATCH)) await this.write(await this.store.ready(), batch);
      this.isStoreDown = false;
    } catch (error) {
      this.isStoreDown = true;
      this.onFault(error);
    }
    return !this.isStoreDown;
  }

  private async write(db: Database, rows: readonly GivenEventRow[]): Promise<void> {
    await db
      .insertInto("given_events")
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .column("key")
          .doUpdateSet(({ ref }) => ({ given_at: ref("excluded.given_at"), word: ref("excluded.word") })),
      )
      .execute();
    for (const row of rows) {
      if (this.unsaved.peek(row.key) === row) this.unsaved.delete(row.key);
      this.added.set(row.holder, (this.added.get(row.holder) ?? 0) + 1);
    }
    for (const holder of new Set(rows.map((row) => row.holder))) {
      // It takes a walk through all of the holder's rows, so it is not done for each.
      if ((this.added.get(holder) ?? 0) >= this.bound / 10) await this.enforceBound(db, holder);
    }
  }

  private async enforceBound(db: Database, holder: string): Promise<void> {
    this.added.delete(holder);
    const own = db.selectFrom("given_events").where("holder", "=", holder);
    const oldestKept = own
      .select("given_at")
      .orderBy("given_at", "desc")
      .limit(1)
      .offset(this.bound - 1);
    const excess = own.select("key").where("given_at", "<", oldestKept).modifyEnd(this.store.skipLocked);
    await db.deleteFrom("given_events").where("key", "in", excess).execute();
  }
}
