// What a receiver has asked for: a pause, or no more notices. It is in the store, so that every replica keeps to it.
import { digestOf } from "../../base/digest.js";
import type { Database } from "../../store/tables.js";
import type { Receiver } from "./post.js";

/** By the URL itself and not by its setting, so that a secret with a new URL in it is a new receiver. */
const idOf = ({ url }: Receiver): string => digestOf(url.href);

export async function readinessOf(db: Database, receiver: Receiver): Promise<"ready" | "paused" | "gone"> {
  const row = await db.selectFrom("receivers").selectAll().where("id", "=", idOf(receiver)).executeTakeFirst();
  if (!row) return "ready";
  if (row.gone_at !== null) return "gone";
  return row.paused_until > Date.now() ? "paused" : "ready";
}

/** A longer pause, which another replica was asked for, stands. */
export async function pause(db: Database, receiver: Receiver, paused_until: number): Promise<void> {
  await db
    .insertInto("receivers")
    .values({ id: idOf(receiver), paused_until })
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet({ paused_until }).where("receivers.paused_until", "<", paused_until),
    )
    .execute();
}

export async function markGone(db: Database, receiver: Receiver): Promise<void> {
  const gone_at = Date.now();
  await db
    .insertInto("receivers")
    .values({ id: idOf(receiver), paused_until: 0, gone_at })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ gone_at }))
    .execute();
}
