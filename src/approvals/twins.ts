// Twins are requests for the same call, whoever asked. While one of them is live, the call can still come to run.
import { type SqlBool, sql } from "kysely";
import type { ApprovalRow, Database } from "../store/tables.js";
import { summaries } from "./rows.js";

export type ExactCall = Pick<ApprovalRow, "server" | "tool" | "digest">;

/** The same for all twins. A server's name holds no space. */
export const callKey = ({ server, tool, digest }: ExactCall): string => `${digest} ${server} ${tool}`;

/**
 * The requests for these calls that could still be revoked, in every tenant, the oldest first. A call may have been
 * asked for any number of times, and few requests are live, so the index for the digest is kept out of it.
 */
export async function liveRequests(db: Database, calls: readonly ExactCall[], now: number): Promise<ApprovalRow[]> {
  if (calls.length === 0) return [];
  const keys = [...new Set(calls.map(callKey))];
  const rows = await summaries(db)
    .where(sql<SqlBool>`((status in ('pending', 'approved') and expires_at > ${now}) or running_until > 0)`)
    .where(sql`digest || ' ' || server || ' ' || tool`, "in", keys)
    .execute();
  return rows.sort((one, other) => one.created_at - other.created_at);
}

/** The twins that the denial or revocation of `row` ended. */
export async function endedWith(db: Database, row: ApprovalRow): Promise<ApprovalRow[]> {
  const { id, server, tool, digest } = row;
  if (row.status !== "denied" && row.revoker === null) return [];
  return summaries(db)
    .where((each) => each.and({ digest, server, tool, decided_with: id }))
    .orderBy("created_at")
    .execute();
}
