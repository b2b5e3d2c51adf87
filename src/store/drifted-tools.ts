// The tools that have drifted, as the replicas share them. A tool has one row, however many callers meet it.
import { sql } from "kysely";
import { batchesOf } from "../base/batches.js";
import type { Store } from "./store.js";
import type { DriftedToolRow } from "./tables.js";

export const EVERYONE = "*";
const BATCH = 200;

export class DriftedTools {
  private version: string | undefined;

  constructor(private readonly store: Store) {}

  /** Undefined if they are as they were at the last reading. */
  async readIfChanged(): Promise<DriftedToolRow[] | undefined> {
    const table = (await this.store.ready()).selectFrom("drifted_tools");
    const summary = table.select(({ fn }) => [fn.countAll().as("count"), fn.sum("seen_at").as("times")]);
    const shared = summary.select(({ fn }) => fn.countAll().filterWhere("witness", "=", EVERYONE).as("shared"));
    const version = Object.values(await shared.executeTakeFirstOrThrow()).join();
    if (version === this.version) return undefined;
    const rows = await table.selectAll().execute();
    this.version = version;
    return rows;
  }

  /** A row that another caller has made becomes everyone's. */
  async add(rows: readonly DriftedToolRow[]): Promise<void> {
    this.version = undefined;
    const db = await this.store.ready();
    const merged = {
      witness: sql<string>`case when drifted_tools.witness = excluded.witness then excluded.witness else ${EVERYONE} end`,
      seen_at: sql<number>`excluded.seen_at`,
    };
    // In one order, so that two replicas cannot wait for each other's rows.
    const sorted = rows.toSorted((one, other) => (one.server + one.tool < other.server + other.tool ? -1 : 1));
    for (const batch of batchesOf(sorted, BATCH)) {
      await db
        .insertInto("drifted_tools")
        .values(batch)
        .onConflict((conflict) => conflict.columns(["server", "tool"]).doUpdateSet(merged))
        .execute();
    }
  }

  /** A row stays if the drift has been seen again since. */
  async remove(rows: readonly DriftedToolRow[]): Promise<void> {
    this.version = undefined;
    const db = await this.store.ready();
    for (const batch of batchesOf(rows, BATCH)) {
      await db
        .deleteFrom("drifted_tools")
        .where((row) =>
          row.or(batch.map(({ server, tool, seen_at }) => row.and({ server, tool }).and("seen_at", "<=", seen_at))),
        )
        .execute();
    }
  }
}
