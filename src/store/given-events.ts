// The event ids that the gate has given to each caller. No event waits for the store: its id follows in a batch.
import { hash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { LOOKUP_BATCH } from "./owner-reader.js";
import type { Store } from "./store.js";
import type { Database, GivenEventRow } from "./tables.js";

/** The newest are kept, for each caller. */
export const MAX_GIVEN_EVENTS = 50_000;
const KEPT_MS = 24 * 60 * 60_000;
/** Ids gather for this long, so that the streams of a replica share a write. */
const GATHER_MS = 20;
const RETRY_MS = 1000;
/** Between the looks for an id that another replica may be about to write. */
const PAUSES_MS: readonly number[] = [50, 100, 250, 600];
const MAX_COUNTED_HOLDERS = 10_000;

export interface Receiver {
  /** A principal's key. */
  readonly owner: string;
  /** Where the ids have a meaning, such as a server and a session. */
  readonly scope: string;
}

const digest = (...parts: string[]): string => hash("sha256", JSON.stringify(parts), "base64url").slice(0, 22);

export class GivenEvents {
  /** By key. While the store is down or behind, the newest wait for it. */
  private readonly unsaved = new LRUCache<string, GivenEventRow>({ max: MAX_GIVEN_EVENTS });
  /** How many rows this replica has written for each holder since it last enforced the bound. */
  private readonly added = new LRUCache<string, number>({ max: MAX_COUNTED_HOLDERS });
  private isSaving = false;

  constructor(
    private readonly store: Store,
    private readonly onFault: (error: unknown) => void,
    private readonly pausesMs = PAUSES_MS,
    private readonly bound = MAX_GIVEN_EVENTS,
  ) {}

  /** An id that is given again counts as new. `word` is kept with each. */
  add({ owner, scope }: Receiver, eventIds: readonly string[], word = ""): void {
    const holder = digest(owner);
    const now = Date.now();
    for (const eventId of eventIds) {
      const key = digest(holder, scope, eventId);
      this.unsaved.set(key, { key, holder, given_at: now, word });
    }
    if (!this.isSaving) void this.keepSaving();
  }

  /** The word that is kept with this id. Undefined if no replica has given it. */
  async find({ owner, scope }: Receiver, eventId: string): Promise<string | undefined> {
    const key = digest(digest(owner), scope, eventId);
    let word = await this.look(key);
    for (const pauseMs of this.pausesMs) {
      if (word !== undefined) break;
      await setTimeout(pauseMs);
      word = await this.look(key);
    }
    return word;
  }

  /** Writes the ids that wait at this moment, the oldest first. */
  async save(): Promise<void> {
    const rows = [...this.unsaved.rvalues()] as GivenEventRow[];
    for (let start = 0; start < rows.length; start += LOOKUP_BATCH) {
      await this.write(await this.store.ready(), rows.slice(start, start + LOOKUP_BATCH));
    }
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

  private async look(key: string): Promise<string | undefined> {
    const unsaved = this.unsaved.peek(key);
    if (unsaved) return unsaved.word;
    const db = await this.store.ready();
    return (await db.selectFrom("given_events").select("word").where("key", "=", key).executeTakeFirst())?.word;
  }

  private async keepSaving(): Promise<void> {
    this.isSaving = true;
    for (let pauseMs = GATHER_MS; this.unsaved.size > 0; ) {
      await setTimeout(pauseMs, undefined, { ref: false });
      pauseMs = GATHER_MS;
      await this.save().catch((error) => {
        pauseMs = RETRY_MS;
        this.onFault(error);
      });
    }
    this.isSaving = false;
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
    const own = db.selectFrom("given_events").where("holder", "=", holder);
    const oldestKept = own
      .select("given_at")
      .orderBy("given_at", "desc")
      .limit(1)
      .offset(this.bound - 1);
    const excess = own.select("key").where("given_at", "<", oldestKept).modifyEnd(this.store.skipLocked);
    await db.deleteFrom("given_events").where("key", "in", excess).execute();
    this.added.delete(holder);
  }
}
