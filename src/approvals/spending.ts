// Using an approval: once, durably, and only for the call that it was given for.

import { append, type Correlation } from "../audit/trail.js";
import type { Config } from "../config/config.js";
import { objectText } from "../envelope/json-text.js";
import type { Caller } from "../identity/caller.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database } from "../store/tables.js";
import { correlationOf, ruleFor, sharesRealm, statusOf } from "./approval.js";
import { findApproval } from "./ledger.js";

/** A call counts as running for this long after its gate last said so. */
const LEASE_MS = 6000;
export const RENEW_EVERY_MS = 2000;

export interface Attempt {
  readonly approvalId: string;
  readonly caller: Caller;
  readonly server: string;
  readonly tool: string;
  readonly digest: string;
}

export type Obstacle =
  `approval_${"unknown" | "mismatch" | "pending" | "denied" | "revoked" | "expired" | "outdated" | "running" | "lost"}`;

export type Spending =
  | { readonly result: "spent" | "replay"; readonly row: ApprovalRow }
  | { readonly result: Obstacle; readonly row?: ApprovalRow };

/** Says what the attempt would get, and changes nothing. A caller who is not the executor learns nothing, not even that the approval exists. */
export function judgeAttempt(config: Config, row: ApprovalRow | undefined, attempt: Attempt, now: number): Spending {
  const { caller, server, tool, digest } = attempt;
  if (!row || !sharesRealm(row, caller) || row.executor !== caller.subject) return { result: "approval_unknown", row };
  if (row.server !== server || row.tool !== tool || row.digest !== digest) return { result: "approval_mismatch", row };
  const status = statusOf(row, now);
  if (status === "spent") {
    if (row.reply !== null) return { result: "replay", row };
    return { result: now < (row.running_until ?? 0) ? "approval_running" : "approval_lost", row };
  }
  if (status !== "approved") return { result: `approval_${status}`, row };
  const rule = ruleFor(config, server, tool);
  if (rule?.role !== row.role || config.approvals?.issuer !== row.issuer) return { result: "approval_outdated", row };
  return { result: now < (row.decided_at ?? 0) + rule.ttlMs ? "spent" : "approval_expired", row };
}

/** The approval's own incident and task win over what the call claims. */
export function withApproval(call: Correlation, row: ApprovalRow): Correlation {
  const { approvalId, approver, incidentId = call.incidentId, taskId } = correlationOf(row);
  return { ...call, approvalId, approver, incidentId, taskId };
}

/** When attempts race, on any replicas, only one gets `spent`. The change and its audit row are durable by then. */
export function spend(store: Store, config: Config, attempt: Attempt, call: Correlation): Promise<Spending> {
  return store.transaction(attempt.approvalId, async (db) => {
    const found = await findApproval(db, attempt.approvalId);
    const now = Date.now();
    const spending = judgeAttempt(config, found, attempt, now);
    if (spending.result !== "spent") return spending;
    const { row } = spending;
    const change = { status: "spent", spent_at: now, running_until: now + LEASE_MS } as const;
    await db.updateTable("approvals").set(change).where("id", "=", row.id).execute();
    await append(db, {
      ...withApproval(call, row),
      event: "approval_spent",
      details: objectText([["arguments", row.arguments]]),
    });
    return spending;
  });
}

/** Marks the call as running for `leaseMs` more, unless it has been settled. */
export async function renewLease(store: Store, id: string, leaseMs = LEASE_MS): Promise<void> {
  const db = await store.ready();
  await db
    .updateTable("approvals")
    .set({ running_until: Date.now() + leaseMs })
    .where("id", "=", id)
    .where("running_until", "is not", null)
    .execute();
}

/** Ends the lease, and keeps `reply` for retries. With no `reply`, one that is already stored stays. */
export async function settle(db: Database, id: string, reply: string | undefined): Promise<void> {
  // Kysely leaves out a column whose value is undefined.
  await db.updateTable("approvals").set({ reply, running_until: null }).where("id", "=", id).execute();
}
