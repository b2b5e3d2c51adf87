// Reading the blocks, and the note that each gate leaves of how far it has read.
import type { SelectQueryBuilder } from "kysely";
import type { BlockReaderRow, BlockRow, Database, Tables } from "./tables.js";

/** Whoever sets or lifts a block takes this lock, so revisions appear in their order. */
export const BLOCKS_LOCK = "blocks";
/** A gate renews its note this often, though nothing has changed. */
export const NOTE_EVERY_MS = 15_000;
/** A gate that has been silent for this long is taken to be gone. */
const GONE_AFTER_MS = 5 * 60_000;

export type BlockRevision = Pick<BlockRow, "id" | "revision">;

export function blocksInForce(db: Database, now: number): SelectQueryBuilder<Tables, "blocks", object> {
  return db
    .selectFrom("blocks")
    .where("lifted_at", "is", null)
    .where((row) => row.or([row("expires_at", "is", null), row("expires_at", ">", now)]));
}

/** With the block's id, since a store that was restored from a backup gives a revision out again. */
export async function latestChange(db: Database): Promise<BlockRevision> {
  const latest = db.selectFrom("blocks").select(["id", "revision"]).orderBy("revision", "desc").limit(1);
  return (await latest.executeTakeFirst()) ?? { id: "", revision: 0 };
}

export async function noteReader(db: Database, reader: BlockReaderRow): Promise<void> {
  await db
    .insertInto("block_readers")
    .values(reader)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(reader))
    .execute();
}

/** Forgets the gate at this place, and all that are gone. */
export async function forgetReader(db: Database, place: string): Promise<void> {
  await db
    .deleteFrom("block_readers")
    .where((row) => row("place", "=", place).or("seen_at", "<", Date.now() - GONE_AFTER_MS))
    .execute();
}

export function blockReaders(db: Database): Promise<BlockReaderRow[]> {
  return db
    .selectFrom("block_readers")
    .selectAll()
    .where("seen_at", ">=", Date.now() - GONE_AFTER_MS)
    .orderBy("place")
    .execute();
}
