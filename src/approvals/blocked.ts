// What blocks mean for approvals. They are read from the store, and not from a gate's copy, which may be a moment old.
import { sql } from "kysely";
import { type Block, BlockSet, type Holder, holderWith, type TokenMarks } from "../access/blocks.js";
import { APPROVALS_SERVER } from "../contract/names.js";
import { BLOCKS_LOCK, blocksInForce } from "../store/blocks.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database } from "../store/tables.js";
import { type Actor, ApprovalError } from "./approval.js";

type Call = Pick<ApprovalRow, "server" | "tool">;
type Person = Pick<Actor, "issuer" | "subject" | "token">;

const BLOCKED = new ApprovalError(403, "blocked", "The gateway's operator has blocked you from this.");

/** For a row's `requester_token` or `approver_token`. */
export const storedToken = ({ token }: Person): string | null => (token ? JSON.stringify(token) : null);

const holderFor = ({ issuer, subject, token }: Person): Holder => holderWith(issuer, subject, token);

/** With some that do not apply: the query only has to leave out the bulk. */
function blocksNear(db: Database, holders: readonly Holder[]): Promise<Block[]> {
  const keys = holders.flatMap(({ subjects, tokenId = "" }) => [...subjects, tokenId]);
  return (
    blocksInForce(db, Date.now())
      .selectAll()
      // The index is on this expression. PostgreSQL's text cannot hold NUL, so no block has one.
      .where(sql`coalesce(token, caller, '')`, "in", [...new Set(["", ...keys.filter((key) => !key.includes("\0"))])])
      .execute()
  );
}

/** A block on a server or tool alone is on no person, so its requests can still be denied and revoked. */
export async function refuseIfBlocked(db: Database, person: Person, call?: Call): Promise<void> {
  const holder = holderFor(person);
  const near = await blocksNear(db, [holder]);
  const blocks = new BlockSet(near.filter(({ caller, token, issuer }) => caller ?? token ?? issuer));
  if (blocks.find(holder, APPROVALS_SERVER) ?? (call && blocks.find(holder, call.server, call.tool))) throw BLOCKED;
}

/** From here until the transaction ends, no block is set. So nothing is decided or spent after a block's own row. */
export const holdBlocks = (store: Store, db: Database): Promise<void> => store.lockShared(db, BLOCKS_LOCK);

/** Whether a block keeps the requester, the approver or the executor from the approval's call. */
export async function isHeldBack(db: Database, row: ApprovalRow, executor: Person): Promise<boolean> {
  const recorded = (subject: string | null, token: string | null): Holder => {
    const marks: TokenMarks | undefined = token === null ? undefined : JSON.parse(token);
    return holderWith(row.issuer, subject ?? undefined, marks);
  };
  const holders = [
    recorded(row.requester, row.requester_token),
    recorded(row.approver, row.approver_token),
    holderFor(executor),
  ];
  const blocks = new BlockSet(await blocksNear(db, holders));
  return holders.some((holder) => blocks.find(holder, row.server, row.tool));
}
