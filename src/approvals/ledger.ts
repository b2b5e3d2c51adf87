// Asking, reading and deciding. Each change and its audit row are one transaction.

import { randomBytes } from "node:crypto";
import { sql } from "kysely";
import { append, type Entry, entries, type RecordedEntry } from "../audit/trail.js";
import type { Config, ConfigWith } from "../config/config.js";
import { itemNameOf } from "../contract/names.js";
import { callerFields } from "../identity/caller.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database } from "../store/tables.js";
import {
  type Approval,
  ApprovalError,
  correlationOf,
  isParty,
  maySee,
  ruleFor,
  type Status,
  statusOf,
  type Viewer,
  viewOf,
} from "./approval.js";
import { exactArguments } from "./exact-json.js";
import type { ApprovalRequest } from "./request.js";

export const PAGE_SIZE = 100;

/** The statuses between which each decision moves, and whether the requester and the executor may make it. */
export const DECISIONS = {
  approve: { from: ["pending"], to: "approved", byParties: false },
  deny: { from: ["pending"], to: "denied", byParties: false },
  revoke: { from: ["pending", "approved"], to: "revoked", byParties: true },
} as const;

export type Decision = keyof typeof DECISIONS;

export async function findApproval(db: Database, id: string): Promise<ApprovalRow | undefined> {
  if (!/^apr_\w{1,64}$/.test(id)) return undefined;
  return db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
}

/** The tools whose approvals these roles decide, each as "server tool". A server's name holds no space. */
function decidableTools(config: Config, roles: readonly string[]): string[] {
  const tools: string[] = [];
  for (const { name: server, toolRules } of config.mcp.targets.listed.values()) {
    for (const [tool, { approval }] of toolRules) {
      if (approval && roles.includes(approval.role)) tools.push(`${server} ${itemNameOf(tool)}`);
    }
  }
  return tools;
}

/** What one verified viewer can do, under one config. */
export class Ledger {
  constructor(
    private readonly store: Store,
    private readonly config: ConfigWith<"approvals">,
    readonly viewer: Viewer,
    /** From the request's trace context. */
    private readonly context: Pick<Entry, "traceId" | "incidentId">,
  ) {}

  /** `isNew` is false when the same call was already pending. */
  async ask(request: ApprovalRequest): Promise<{ approval: Approval; isNew: boolean }> {
    const fresh = this.rowFor(request);
    const { maxPending } = this.config.approvals;
    return this.store.transaction(`asking ${fresh.requester}`, async (db) => {
      const pending = await db
        .selectFrom("approvals")
        .selectAll()
        .where((row) => row.and({ requester: fresh.requester, issuer: fresh.issuer, status: "pending" }))
        .where("expires_at", ">", Date.now())
        .execute();
      const keys = ["server", "tool", "digest", "executor", "tenant"] as const;
      const same = pending.find((row) => keys.every((key) => row[key] === fresh[key]));
      if (same) return { approval: this.view(same), isNew: false };
      if (pending.length >= maxPending) {
        throw new ApprovalError(
          429,
          "too_many_pending",
          `You have ${maxPending} requests pending. Wait, or revoke one.`,
        );
      }
      await db.insertInto("approvals").values(fresh).execute();
      const { reason, proposedBy, evidence } = request;
      const details = { arguments: request.arguments, executor: fresh.executor, reason, proposedBy, evidence };
      await this.record(db, fresh, "approval_requested", JSON.stringify(details));
      return { approval: this.view(fresh), isNew: true };
    });
  }

  async get(id: string): Promise<Approval> {
    return this.view(await this.visible(await this.store.ready(), id));
  }

  /** The newest first. `before` is the `approvalId` that ended the page before. */
  async list({ status, before }: { status?: Status | undefined; before?: string | undefined }): Promise<Approval[]> {
    const db = await this.store.ready();
    const { issuer, subject, tenant, roles } = this.viewer;
    const mayDecide = this.store.isOneOf(sql<string>`server || ' ' || tool`, decidableTools(this.config, roles));
    let query = db
      .selectFrom("approvals")
      .selectAll()
      .where((row) => row.and(tenant === undefined ? { issuer } : { issuer, tenant }))
      .where((row) => row.or([row("requester", "=", subject), row("executor", "=", subject), mayDecide]));
    if (status) query = query.where("status", "in", status === "expired" ? ["pending", "approved"] : [status]);
    if (status === "expired" || status === "pending" || status === "approved") {
      query = query.where("expires_at", status === "expired" ? "<=" : ">", Date.now());
    }
    if (before) {
      const last = await this.visible(db, before);
      query = query.where((row) => row(row.refTuple("created_at", "id"), "<", row.tuple(last.created_at, last.id)));
    }
    const rows = await query.orderBy("created_at", "desc").orderBy("id", "desc").limit(PAGE_SIZE).execute();
    return rows.map((row) => this.view(row));
  }

  /** The first decision wins. */
  decide(id: string, decision: Decision): Promise<Approval> {
    const { from, to, byParties } = DECISIONS[decision];
    return this.store.transaction(id, async (db) => {
      const row = await this.visible(db, id);
      if (isParty(row, this.viewer) && !byParties) {
        throw new ApprovalError(403, "self_approval", "Whoever asks for a call, or will make it, cannot decide on it.");
      }
      const now = Date.now();
      const status = statusOf(row, now);
      if (!from.some((each) => each === status)) {
        throw new ApprovalError(
          409,
          "already_decided",
          `This approval is ${status}, and that is final. Ask again if needed.`,
        );
      }
      const change: Partial<ApprovalRow> = { status: to };
      if (!byParties) {
        change.approver = this.viewer.subject;
        change.decided_at = now;
      }
      const rule = ruleFor(this.config, row.server, row.tool);
      if (to === "approved" && rule) {
        change.role = rule.role;
        change.ttl_ms = rule.ttlMs;
        change.expires_at = now + rule.ttlMs;
      }
      await db.updateTable("approvals").set(change).where("id", "=", id).execute();
      const decided = { ...row, ...change };
      await this.record(db, decided, `approval_${to}`);
      return this.view(decided);
    });
  }

  /** The first page of audit rows about an approval that the viewer may see. */
  async history(id: string): Promise<RecordedEntry[]> {
    const db = await this.store.ready();
    const { issuer, tenant } = await this.visible(db, id);
    const rows: RecordedEntry[] = [];
    for await (const entry of entries(db, { approvalId: id, issuer, tenant: tenant ?? undefined })) {
      rows.push(entry);
      if (rows.length === PAGE_SIZE) break;
    }
    return rows;
  }

  private rowFor(request: ApprovalRequest): ApprovalRow {
    const { server, tool, arguments: values, executor = this.viewer.subject, ...claims } = request;
    const rule = ruleFor(this.config, server, tool);
    if (!rule) {
      throw new ApprovalError(
        400,
        "no_such_rule",
        "No tool of that name on that server needs approval. Check both names.",
      );
    }
    const { text, digest } = exactArguments(values);
    const now = Date.now();
    return {
      id: `apr_${randomBytes(16).toString("hex")}`,
      status: "pending",
      server,
      tool,
      arguments: text,
      digest,
      role: rule.role,
      ttl_ms: rule.ttlMs,
      issuer: this.viewer.issuer,
      tenant: this.viewer.tenant ?? null,
      requester: this.viewer.subject,
      executor,
      claims: JSON.stringify({ incidentId: this.context.incidentId?.slice(0, 256), ...claims }),
      created_at: now,
      expires_at: now + this.config.approvals.pendingMs,
      approver: null,
      decided_at: null,
      spent_at: null,
      running_until: null,
      reply: null,
    };
  }

  private async visible(db: Database, id: string): Promise<ApprovalRow> {
    const row = await findApproval(db, id);
    if (row && maySee(this.config, row, this.viewer)) return row;
    throw new ApprovalError(404, "not_found", "There is no such approval, or you lack the role or tenant to see it.");
  }

  private record(db: Database, row: ApprovalRow, event: Entry["event"], details?: string): Promise<void> {
    return append(db, {
      ...correlationOf(row),
      ...callerFields(this.viewer),
      traceId: this.context.traceId,
      event,
      details,
    });
  }

  private view(row: ApprovalRow): Approval {
    return viewOf(this.config, row, Date.now());
  }
}
