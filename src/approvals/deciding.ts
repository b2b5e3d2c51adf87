// Approving, denying and revoking. The caller holds the approval's lock.
import { sql, type UpdateObject } from "kysely";
import { append } from "../audit/trail.js";
import type { Config } from "../config/config.js";
import { callerFields } from "../identity/caller.js";
import type { ApprovalRow, Database, Tables } from "../store/tables.js";
import { ApprovalError, correlationOf, isOpen, isParty, ruleFor, statusOf, withName } from "./approval.js";
import type { Asker } from "./asking.js";
import { announce } from "./notices/queue.js";

/** What each decision makes of an approval. */
export const DECISIONS = { approve: "approved", deny: "denied", revoke: "revoked" } as const;
export type Decision = keyof typeof DECISIONS;

export interface Ruling {
  readonly decision: Decision;
  /** For a denial or a revocation. */
  readonly reason?: string | undefined;
}

/** It goes by what is stored: a longer `ttl` would revive an approval, and a call that is under way may give one back. */
function mayBeRevoked(row: ApprovalRow, now: number): boolean {
  if (isOpen(row)) return now < row.expires_at;
  return row.status === "spent" && row.running_until !== null && row.revoked_at === null;
}

function refuseIfLate(config: Config, row: ApprovalRow, decision: Decision, now: number): void {
  const status = statusOf(config, row, now);
  if (decision === "revoke" ? mayBeRevoked(row, now) : status === "pending") return;
  const message =
    status === "approved"
      ? `${row.approver} has approved this already. Until it is used, you can revoke it.`
      : `This approval is ${status}, and that is final. Ask again if needed.`;
  throw new ApprovalError(409, "already_decided", message);
}

function changeFor(
  config: Config,
  row: ApprovalRow,
  { subject }: Asker,
  { decision, reason }: Ruling,
  now: number,
): UpdateObject<Tables, "approvals"> {
  if (decision === "revoke") {
    // The gate gives an approval back without the lock, so the database must look at the status as it then is.
    const status = sql<ApprovalRow["status"]>`case when status = 'spent' then status else 'revoked' end`;
    return { status, revoker: subject, revoked_at: now, decision_reason: reason };
  }
  const decided = { status: DECISIONS[decision], approver: subject, decided_at: now };
  if (decision === "deny") return { ...decided, decision_reason: reason };
  const rule = ruleFor(config, row.server, row.tool);
  return rule ? { ...decided, role: rule.role, ttl_ms: rule.ttlMs, expires_at: now + rule.ttlMs } : decided;
}

/** The first decision wins. */
export async function decide(
  db: Database,
  config: Config,
  row: ApprovalRow,
  actor: Asker,
  ruling: Ruling,
): Promise<ApprovalRow> {
  const { decision } = ruling;
  if (isParty(row, actor) && decision !== "revoke") {
    throw new ApprovalError(403, "self_approval", "Whoever asks for a call, or will make it, cannot decide on it.");
  }
  const now = Date.now();
  refuseIfLate(config, row, decision, now);
  const decided = await db
    .updateTable("approvals")
    .set({ ...changeFor(config, row, actor, ruling, now), names: withName(row.names, actor) })
    .where("id", "=", row.id)
    .returningAll()
    .executeTakeFirstOrThrow();
  const reason = decided.decision_reason;
  await append(db, {
    ...correlationOf(decided),
    ...callerFields(actor),
    traceId: actor.traceId,
    event: `approval_${DECISIONS[decision]}`,
    details: reason === null ? undefined : JSON.stringify({ reason }),
  });
  await announce(db, config, decided, DECISIONS[decision]);
  return decided;
}
