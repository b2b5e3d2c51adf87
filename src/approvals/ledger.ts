// What one verified viewer can do, under one config. Each change, its audit row and its notices are one transaction.
import type { Entry } from "../audit/trail.js";
import type { ConfigWith } from "../config/config.js";
import type { Lock } from "../config/lock.js";
import type { Store } from "../store/store.js";
import type { ApprovalRow, Database } from "../store/tables.js";
import { ApprovalError, maySee, ruleFor, STATUSES, type Viewer } from "./approval.js";
import { ask } from "./asking.js";
import { decide, type Ruling } from "./deciding.js";
import { APPROVAL_REASON } from "./exact-json.js";
import { type Happening, historyOf } from "./history.js";
import { type Kind, Listing, PAGE_SIZE, type Selection } from "./listing.js";
import { FAILURES } from "./outcome.js";
import { type ApprovalRequest, invalid } from "./request.js";
import { endedBefore, findApproval } from "./rows.js";
import { whyItCannotRun } from "./runnable.js";
import { type Approval, viewOf } from "./view.js";

export interface Answer extends Approval {
  /** The claims of this request that the one which was already pending does not have. */
  readonly droppedClaims?: readonly string[];
  readonly note?: string;
}

export interface Listed {
  readonly approvals: readonly Approval[];
  /** Gives the next page, if there may be one. */
  readonly before: string | undefined;
}

/** The store cannot tell all of this, so a page can be short. */
function isOfKind({ status, outcome }: Approval, kind: Kind | undefined): boolean {
  if (kind === "failed") return [...FAILURES, "lost"].includes(String(outcome));
  return status === kind || !STATUSES.some((each) => each === kind);
}

export class Ledger {
  private readonly listing: Listing;

  constructor(
    private readonly store: Store,
    private readonly config: ConfigWith<"approvals">,
    private readonly lock: Lock,
    readonly viewer: Viewer,
    /** From the request's trace context. */
    private readonly context: Pick<Entry, "traceId" | "incidentId">,
  ) {
    this.listing = new Listing(store, config, viewer);
  }

  /** `isNew` is false when the same call was already pending. */
  async ask(request: ApprovalRequest): Promise<{ approval: Answer; isNew: boolean }> {
    this.refuseIfFutile(request);
    const { row, isNew, dropped } = await ask(this.store, this.config, { ...this.viewer, ...this.context }, request);
    const approval = await this.withEarlier(row);
    const note = "This call was already pending, and keeps its first claims. To change them, revoke it and ask again.";
    return { approval: dropped.length > 0 ? { ...approval, droppedClaims: dropped, note } : approval, isNew };
  }

  async get(id: string): Promise<Approval> {
    return this.withEarlier(await this.visible(await this.store.ready(), id));
  }

  /** The newest first. `before` is what the page before gave. */
  async list(selection: Selection, before?: string): Promise<Listed> {
    const { approvals, before: next } = await this.listAsStored(selection, before);
    return { approvals: approvals.filter((each) => isOfKind(each, selection.kind)), before: next };
  }

  /** With those that a shorter `ttl` has since moved from `approved` to `expired`. */
  async listAsStored(selection: Selection, before?: string): Promise<Listed> {
    const last = before ? await this.visible(await this.store.ready(), before) : undefined;
    const rows = await this.listing.page(selection, last);
    return { approvals: rows.map((row) => this.view(row)), before: rows[PAGE_SIZE - 1]?.id };
  }

  countPending(search: string | undefined): Promise<number> {
    return this.listing.count({ kind: "pending", search });
  }

  decide(id: string, ruling: Ruling): Promise<Approval> {
    const actor = { ...this.viewer, ...this.context };
    return this.store.transaction(id, async (db) =>
      this.view(await decide(db, this.config, await this.visible(db, id), actor, ruling)),
    );
  }

  async history(id: string): Promise<Happening[]> {
    const db = await this.store.reading();
    return historyOf(db, await this.visible(db, id));
  }

  private refuseIfFutile(request: ApprovalRequest): void {
    const { config, viewer } = this;
    if (!ruleFor(config, request.server, request.tool)) return;
    if (config.approvals.askOnCall && APPROVAL_REASON in request.arguments) {
      throw invalid(`Leave ${APPROVAL_REASON} out of the arguments, and give it as reason.`);
    }
    const isOwnCall = (request.executor ?? viewer.subject) === viewer.subject;
    const obstacle = whyItCannotRun(config, this.lock, request, isOwnCall ? viewer.claims : undefined);
    if (obstacle) throw obstacle;
  }

  private async visible(db: Database, id: string): Promise<ApprovalRow> {
    const row = await findApproval(db, id);
    if (row && maySee(this.config, row, this.viewer)) return row;
    throw new ApprovalError(404, "not_found", "There is no such approval, or you lack the role or tenant to see it.");
  }

  private async withEarlier(row: ApprovalRow): Promise<Approval> {
    const earlier = await endedBefore(await this.store.ready(), this.config, row, this.viewer);
    return { ...this.view(row), earlier: earlier.length > 0 ? earlier.map((each) => this.view(each)) : undefined };
  }

  private view(row: ApprovalRow): Approval {
    return viewOf(this.config, row, Date.now());
  }
}
