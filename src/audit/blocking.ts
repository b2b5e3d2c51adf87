// Setting and lifting a block. Each is one transaction with its row in the trail, whether or not `gate.audit` is on.
import { BLOCKS_LOCK, latestChange } from "../store/blocks.js";
import type { Store } from "../store/store.js";
import type { BlockRow, Database } from "../store/tables.js";
import { type AuditEvent, append } from "./trail.js";

/** Such a row's caller is the one who is blocked, and not the one who acted. */
export const BLOCK_EVENTS: readonly AuditEvent[] = ["block_set", "block_lifted"];

/** Stands in the trail for a name or a tool that a block leaves open. */
export const EVERY = "*";

type NewBlock = Omit<BlockRow, "revision" | "lifted_at">;

/** Who acts, and why. Nothing verifies it: whoever can write to the store can say anything. */
export interface Signature {
  readonly by: string;
  /** The system's user and host, where `by` names someone else. */
  readonly account?: string | undefined;
  readonly reason?: string | undefined;
}

export interface BlockDetails extends Signature {
  readonly block: string;
  readonly token?: string | undefined;
  readonly until?: string | undefined;
}

const findBlock = (db: Database, id: string): Promise<BlockRow | undefined> =>
  db.selectFrom("blocks").selectAll().where("id", "=", id).executeTakeFirst();

function record(db: Database, event: "block_set" | "block_lifted", block: NewBlock, signed: Signature): Promise<void> {
  const until = event === "block_set" && block.expires_at ? new Date(block.expires_at).toISOString() : undefined;
  const details: BlockDetails = { block: block.id, token: block.token ?? undefined, until, ...signed };
  return append(db, {
    event,
    issuer: block.issuer ?? undefined,
    caller: block.caller ?? undefined,
    target: block.name ?? EVERY,
    operation: block.tool ?? EVERY,
    details: JSON.stringify(details),
  });
}

const nextRevision = async (db: Database): Promise<number> => (await latestChange(db)).revision + 1;

/** It can be repeated after a failure, since the same id is set once. */
export function setBlock(store: Store, block: NewBlock, signed: Signature): Promise<BlockRow> {
  return store.transaction(BLOCKS_LOCK, async (db) => {
    const earlier = await findBlock(db, block.id);
    if (earlier) return earlier;
    const row = { ...block, revision: await nextRevision(db), lifted_at: null };
    await db.insertInto("blocks").values(row).execute();
    await record(db, "block_set", row, signed);
    return row;
  });
}

/** Gives the block as it then is. One that is no longer in force at `time` is left alone. */
export function liftBlock(store: Store, id: string, time: number, signed: Signature): Promise<BlockRow | undefined> {
  return store.transaction(BLOCKS_LOCK, async (db) => {
    const row = await findBlock(db, id);
    if (!row || row.lifted_at !== null || (row.expires_at ?? Infinity) <= time) return row;
    const change = { revision: await nextRevision(db), lifted_at: time };
    await db.updateTable("blocks").set(change).where("id", "=", id).execute();
    await record(db, "block_lifted", row, signed);
    return { ...row, ...change };
  });
}

/** What a block stops, such as "calls by bob to files/write_file". */
export function blockInWords(
  scope: {
    readonly [Field in "caller" | "token" | "issuer" | "name" | "tool"]?: string | null | undefined;
  },
): string {
  const { caller, token, issuer, name, tool } = scope;
  const parts = [
    caller && `by ${caller}`,
    token && `with the token ${token}`,
    issuer && `${caller || token ? "of" : "with any token of"} the issuer ${issuer}`,
    name && `to ${tool ? `${name}/${tool}` : name}`,
  ];
  return ["calls", ...parts.filter(Boolean)].join(" ");
}
