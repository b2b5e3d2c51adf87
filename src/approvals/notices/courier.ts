// Delivers the notices that wait in the store, at least once. Any replica may take any of them.
import type { Selectable } from "kysely";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { Agent } from "undici";
import type { Destination } from "../../config/config.js";
import type { Store } from "../../store/store.js";
import type { NoticeRow } from "../../store/tables.js";
import { Throttle } from "../../telemetry/log.js";
import { Tally } from "../../telemetry/tally.js";
import { POST_TIMEOUT_MS, post } from "./post.js";
import { idOf } from "./queue.js";

/** If the replica that took a notice dies, another takes it after this. */
const TAKEN_MS = 2 * POST_TIMEOUT_MS;
const FIRST_RETRY_MS = 1000;
const SLOWEST_RETRY_MS = 5 * 60_000;
const GIVE_UP_MS = 24 * 3_600_000;
const RESULTS = ["delivered", "failed", "abandoned"] as const;

export class Courier {
  /** By destination. Each has its own, so that one which hangs delays no other. */
  private readonly rounds = new Map<string, Promise<void>>();
  private readonly dispatcher = new Agent();
  private readonly results: Tally;
  private readonly lines = new Throttle(1);
  private isClosed = false;

  constructor(
    private readonly store: Store,
    registry: Registry,
    private readonly log: Logger,
    private readonly onError: (error: unknown) => void,
  ) {
    this.results = new Tally(registry, "waybill_notices_total", "Attempts to deliver a notice.", ["result"]);
    for (const result of RESULTS) this.results.add([result], 0);
  }

  /** Starts on whatever is due, and does not wait for it. */
  setOut(destinations: readonly Destination[]): void {
    for (const [index, destination] of destinations.entries()) {
      const id = idOf(destination);
      if (this.rounds.has(id)) continue;
      const round = this.deliverAll(destination, `approvals.notify.${index}`).catch(this.onError);
      this.rounds.set(
        id,
        round.then(() => void this.rounds.delete(id)),
      );
    }
  }

  /** That includes those for a receiver that no replica has in its config any more. */
  async abandonOld(): Promise<void> {
    const db = await this.store.ready();
    const old = await db
      .deleteFrom("notices")
      .where("created_at", "<", Date.now() - GIVE_UP_MS)
      .returning("id")
      .execute();
    this.results.add(["abandoned"], old.length);
    if (old.length > 0) this.log.error({ count: old.length }, "notices were not delivered in a day, and are given up");
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.rounds.values());
    await this.dispatcher.destroy();
  }

  private async deliverAll(destination: Destination, setting: string): Promise<void> {
    const db = await this.store.ready();
    while (!this.isClosed) {
      const notice = await this.take(idOf(destination));
      if (!notice) return;
      const problem = await post(this.dispatcher, destination, setting, notice);
      this.results.add([problem ? "failed" : "delivered"]);
      if (!problem) {
        await db.deleteFrom("notices").where("position", "=", notice.position).where("id", "=", notice.id).execute();
        continue;
      }
      if (this.lines.admit() !== undefined)
        this.log.warn({ to: setting, problem }, "a notice was not delivered, and will be sent again");
      const due_at = Date.now() + Math.min(FIRST_RETRY_MS * 2 ** (notice.attempts - 1), SLOWEST_RETRY_MS);
      await db
        .updateTable("notices")
        .set({ due_at })
        .where("position", "=", notice.position)
        .where("id", "=", notice.id)
        .execute();
      // The next round comes soon enough for a receiver that is failing.
      return;
    }
  }

  /** Undefined if none is due, or another replica was faster. Looking writes nothing. */
  private async take(destination: string): Promise<Selectable<NoticeRow> | undefined> {
    const db = await this.store.ready();
    const now = Date.now();
    const next = await db
      .selectFrom("notices")
      .select(["position", "attempts"])
      .where("destination", "=", destination)
      .where("due_at", "<=", now)
      .orderBy("due_at")
      .orderBy("position")
      .limit(1)
      .executeTakeFirst();
    if (!next) return undefined;
    return db
      .updateTable("notices")
      .set({ due_at: now + TAKEN_MS, attempts: next.attempts + 1 })
      .where((row) => row.and({ ...next, destination }))
      .returningAll()
      .executeTakeFirst();
  }
}
