// An approval's life, as pure rules: pending -> approved -> spent, or denied, revoked or expired on the way.

import type { Correlation } from "../audit/trail.js";
import { type ErrorCode, WaybillError } from "../base/errors.js";
import type { ApprovalRule, Config } from "../config/config.js";
import { itemLabel } from "../contract/names.js";
import type { Caller } from "../identity/caller.js";
import type { ApprovalRow } from "../store/tables.js";

export const STATUSES = ["pending", "approved", "denied", "revoked", "spent", "expired"] as const;
export type Status = (typeof STATUSES)[number];

export interface Viewer extends Caller {
  readonly roles: readonly string[];
}

/** What the requester says. Nothing here is verified. */
export interface Claims {
  readonly reason: string;
  readonly incidentId?: string | undefined;
  readonly taskId?: string | undefined;
  readonly proposedBy?: string | undefined;
  readonly evidence?: readonly string[] | undefined;
}

/** An approval as the API, the MCP tools and the page show it. */
export interface Approval extends Claims {
  readonly approvalId: string;
  readonly status: Status;
  readonly server: string;
  readonly tool: string;
  readonly arguments: Readonly<Record<string, unknown>>;
  readonly digest: string;
  readonly role: string;
  readonly requester: string;
  readonly executor: string;
  readonly tenant: string | undefined;
  readonly approver: string | undefined;
  readonly createdAt: string;
  /** While pending, the deadline for a decision. Once approved, the deadline for the call. */
  readonly expiresAt: string;
  readonly decidedAt: string | undefined;
  readonly spentAt: string | undefined;
  /** The page on which a person decides. */
  readonly url: string;
}

/** A request that the API or a tool turns down. */
export class ApprovalError extends WaybillError {
  readonly code: ErrorCode = "approval_refused";

  constructor(
    readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 429 | 503,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function ruleFor(config: Config, server: string, tool: string): ApprovalRule | undefined {
  return config.mcp.targets.listed.get(server)?.toolRules.get(itemLabel(tool))?.approval;
}

export function statusOf({ status, expires_at }: ApprovalRow, now: number): Status {
  return (status === "pending" || status === "approved") && now >= expires_at ? "expired" : status;
}

/** Whether the caller has the approval's issuer and, if the caller has a tenant, its tenant. */
export function sharesRealm(row: ApprovalRow, { issuer, tenant }: Caller): boolean {
  return row.issuer === issuer && (tenant === undefined || row.tenant === tenant);
}

/** Whether the caller asked for the approval, or is the one who will make the call. */
export function isParty(row: Pick<ApprovalRow, "requester" | "executor">, { subject }: Caller): boolean {
  return row.requester === subject || row.executor === subject;
}

export function maySee(config: Config, row: ApprovalRow, viewer: Viewer): boolean {
  const role = ruleFor(config, row.server, row.tool)?.role;
  return sharesRealm(row, viewer) && (isParty(row, viewer) || (role !== undefined && viewer.roles.includes(role)));
}

export function correlationOf(row: ApprovalRow): Correlation {
  const { incidentId, taskId }: Claims = JSON.parse(row.claims);
  return {
    target: row.server,
    operation: row.tool,
    approvalId: row.id,
    approver: row.approver ?? undefined,
    incidentId,
    taskId,
  };
}

export function viewOf(config: Config, row: ApprovalRow, now: number): Approval {
  const claims: Claims = JSON.parse(row.claims);
  const time = (ms: number): string => new Date(ms).toISOString();
  const base = (config.approvals?.publicUrl ?? config.discovery?.publicUrl)?.href.replace(/\/$/, "") ?? "";
  return {
    approvalId: row.id,
    status: statusOf(row, now),
    url: `${base}/approvals/${row.id}`,
    server: row.server,
    tool: row.tool,
    arguments: JSON.parse(row.arguments),
    digest: row.digest,
    role: row.role,
    requester: row.requester,
    executor: row.executor,
    tenant: row.tenant ?? undefined,
    approver: row.approver ?? undefined,
    createdAt: time(row.created_at),
    expiresAt: time(row.expires_at),
    decidedAt: row.decided_at === null ? undefined : time(row.decided_at),
    spentAt: row.spent_at === null ? undefined : time(row.spent_at),
    ...claims,
  };
}
