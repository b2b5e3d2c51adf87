// Who owns each task and context. Contexts never expire, so nobody else can ever claim one.

import { batchesOf } from "../base/batches.js";
import { fullDigestOf } from "../base/digest.js";
import { LOOKUP_BATCH } from "./batched-reader.js";
import type { Store } from "./store.js";
import type { OwnerRow } from "./tables.js";

export interface Thing {
  readonly kind: OwnerRow["kind"];
  readonly id: string;
}

export type Standing = "new" | "own" | "foreign" | "unknown";

const EXPIRING = ["task", "message"] as const;
const SWEEP_BATCH = 1000;
/** A record is marked as used at most this often in its idle time, so that nearly every check is one read. */
const MARKS_PER_IDLE_TIME = 100;

/** One caller's view of the records of one agent. */
export class Owners {
  constructor(
    private readonly store: Store,
    private readonly agent: string,
    private readonly owner: string,
    private readonly idleMs: number,
  ) {}

  /** Names this caller at this agent. */
  get scope(): string {
    return `${this.agent} ${this.owner}`;
  }

  /** How each thing stands, in order. The caller's own now count as used. */
  async look(things: readonly Thing[]): Promise<Standing[]> {
    if (things.length === 0) return [];
    const now = Date.now();
    const keys = things.map((thing) => this.keyOf(thing));
    const rows = await Promise.all(keys.map((key) => this.store.readOwner(key)));
    const live = rows.map((row) => (row && this.isLive(row, now) ? row : undefined));
    await this.markAsUsed(
      live.filter((row) => row !== undefined),
      now,
    );
    return live.map((row) => this.standingOf(row));
  }

  /** Like `look`, but what has no owner durably becomes the caller's, and stands as `new`. The things are distinct. */
  async claim(things: readonly Thing[]): Promise<Standing[]> {
    const claimed = new Set<string>();
    for (const batch of batchesOf(things, LOOKUP_BATCH)) {
      for (const { key } of await this.takeUnowned(batch)) claimed.add(key);
    }
    const isNew = (thing: Thing): boolean => claimed.has(this.keyOf(thing));
    const earlier = (await this.look(things.filter((thing) => !isNew(thing)))).values();
    return things.map((thing) => (isNew(thing) ? "new" : (earlier.next().value ?? "unknown")));
  }

  private isLive({ kind, used_at }: OwnerRow, now: number): boolean {
    return kind === "context" || used_at >= now - this.idleMs;
  }

  private standingOf(row: OwnerRow | undefined): Standing {
    if (!row) return "unknown";
    return row.owner === this.owner ? "own" : "foreign";
  }

  /** Writes only the caller's own rows, and only those that were not marked lately. */
  private async markAsUsed(rows: readonly OwnerRow[], now: number): Promise<void> {
    const lately = now - this.idleMs / MARKS_PER_IDLE_TIME;
    const keys = rows.filter((row) => row.owner === this.owner && row.used_at < lately).map((row) => row.key);
    if (keys.length === 0) return;
    const db = await this.store.ready();
    await db
      .updateTable("owners")
      .set({ used_at: now })
      .where((row) => this.store.isOneOf(row.ref("key"), keys))
      .execute();
  }

  private async takeUnowned(things: readonly Thing[]): Promise<{ key: string }[]> {
    const db = await this.store.ready();
    const now = Date.now();
    const mine = { owner: this.owner, used_at: now };
    return db
      .insertInto("owners")
      .values(things.map((thing) => ({ key: this.keyOf(thing), kind: thing.kind, ...mine })))
      .onConflict((conflict) =>
        conflict
          .column("key")
          .doUpdateSet(mine)
          .where("owners.kind", "in", EXPIRING)
          .where("owners.used_at", "<", now - this.idleMs),
      )
      .returning("key")
      .execute();
  }

  private keyOf({ kind, id }: Thing): string {
    // Two callers may pick the same message id.
    return fullDigestOf([kind, this.agent, id, kind === "message" ? this.owner : ""]);
  }
}

/** Deletes what has expired, in batches so that requests get their turn. */
export async function sweepOwners(store: Store, idleMs: number): Promise<void> {
  const db = await store.ready();
  const cutoff = Date.now() - idleMs;
  const batch = db
    .selectFrom("owners")
    .select("key")
    .where("kind", "in", EXPIRING)
    .where("used_at", "<", cutoff)
    .limit(SWEEP_BATCH);
  const sweep = db.deleteFrom("owners").where("key", "in", batch).where("used_at", "<", cutoff).returning("key");
  while ((await sweep.execute()).length === SWEEP_BATCH);
}
