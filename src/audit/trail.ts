// The audit trail: rows are added and read. The database refuses any change, and any deletion but that of `prune.ts`.
import type { Insertable, Selectable } from "kysely";
import { fullDigestOf } from "../base/digest.js";
import type { AuditRow, Database } from "../store/tables.js";

const MAX_FIELD = 256;
const PAGE_ROWS = 1000;

export type AuditEvent =
  | `approval_${"requested" | "approved" | "denied" | "revoked" | "spent" | "returned"}`
  | "handoff"
  | "call"
  | "outcome"
  | "task_state"
  | "refused"
  | "replayed"
  | `block_${"set" | "lifted"}`
  | "pruned";

/** What ties rows together. The trace and incident ids are the caller's claims. */
export interface Correlation {
  readonly issuer?: string | undefined;
  readonly caller?: string | undefined;
  readonly tenant?: string | undefined;
  readonly traceId?: string | undefined;
  readonly incidentId?: string | undefined;
  /** The agent or server. */
  readonly target: string;
  /** The method or tool. */
  readonly operation: string;
  readonly taskId?: string | undefined;
  readonly approvalId?: string | undefined;
  readonly approver?: string | undefined;
}

export interface AuditEntry extends Correlation {
  readonly event: AuditEvent;
  readonly outcome?: string | undefined;
  /** A JSON object, as text: parsing it would round large numbers. */
  readonly details?: string | undefined;
  /** The id of the call that is about to be forwarded. Unless its lease is held, it will be recorded as lost. */
  readonly opens?: string | undefined;
  /** The id of the call whose ending this is. */
  readonly ends?: string | undefined;
}

export interface RecordedEntry extends AuditEntry {
  readonly id: number;
  readonly time: Date;
}

const COLUMNS = {
  issuer: "issuer",
  caller: "caller",
  tenant: "tenant",
  traceId: "trace_id",
  incidentId: "incident_id",
  taskId: "task_id",
  approvalId: "approval_id",
  approver: "approver",
  outcome: "outcome",
} as const;

type Field = keyof typeof COLUMNS;
export type TrailFilter = { readonly [Key in Field]?: string | undefined } & {
  readonly since?: Date | undefined;
  /** Ids. */
  readonly after?: number | undefined;
  readonly through?: number | undefined;
};

const FIELDS = Object.entries(COLUMNS) as [Field, (typeof COLUMNS)[Field]][];

/** Short enough to index, and free of what PostgreSQL refuses in text. */
export function storable(text: string): string {
  return Buffer.from(text.slice(0, MAX_FIELD).replaceAll("\0", "\ufffd")).toString();
}

export type NewRow = Insertable<AuditRow>;

/** Whoever records a call as lost uses this key, so that it is recorded once. Its result may still follow. */
export const keyOfLoss = (callId: string): string => `${callId} lost`;
/** Of the row which says that a call was not forwarded. */
export const keyOfRefusal = (callId: string): string => `${callId} refused`;

/** The row for something that happens now. `key` can be of any length and hold any character, so its digest is stored. */
export function rowOf(entry: AuditEntry, key?: string): NewRow {
  const fields = Object.fromEntries(
    FIELDS.map(([field, column]) => [column, entry[field] ? storable(entry[field]) : null]),
  );
  return {
    time: Date.now(),
    event: entry.event,
    target: storable(entry.target),
    operation: storable(entry.operation),
    details: entry.details ?? null,
    idempotency_key: key === undefined ? null : fullDigestOf(key),
    opens_call: entry.opens ?? null,
    ends_call: entry.ends ?? null,
    ...fields,
  };
}

/** Adds the rows in order, except those whose key is already in the trail. */
export async function appendRows(db: Database, rows: readonly NewRow[]): Promise<void> {
  if (rows.length === 0) return;
  await db
    .insertInto("audit")
    .values(rows)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** For a row that is part of another change's transaction. The rows of calls go through `TrailWriter`. */
export function append(db: Database, entry: AuditEntry): Promise<void> {
  return appendRows(db, [rowOf(entry)]);
}

export function recordedEntryOf(row: Selectable<AuditRow>): RecordedEntry {
  const { id, time, event, target, operation, details } = row;
  const fields = Object.fromEntries(FIELDS.map(([field, column]) => [field, row[column] ?? undefined]));
  return {
    id,
    time: new Date(time),
    event: event as AuditEvent,
    target,
    operation,
    ...fields,
    details: details ?? undefined,
  };
}

/** The rows that match every given field, oldest first, a page at a time. */
export async function* entries(db: Database, filter: TrailFilter): AsyncIterable<RecordedEntry> {
  let query = db.selectFrom("audit").selectAll().orderBy("id").limit(PAGE_ROWS);
  for (const [field, column] of FIELDS) {
    if (filter[field] !== undefined) query = query.where(column, "=", storable(filter[field]));
  }
  if (filter.since) query = query.where("time", ">=", filter.since.getTime());
  if (filter.through !== undefined) query = query.where("id", "<=", filter.through);
  let after: number | undefined = filter.after ?? 0;
  while (after !== undefined) {
    const rows: Selectable<AuditRow>[] = await query.where("id", ">", after).execute();
    yield* rows.map(recordedEntryOf);
    // Only a full page can have another after it.
    after = rows[PAGE_ROWS - 1]?.id;
  }
}

/** The newest row about a task's state. */
export async function lastState(db: Database, agent: string, taskId: string): Promise<RecordedEntry | undefined> {
  const row = await db
    .selectFrom("audit")
    .selectAll()
    .where("task_id", "=", storable(taskId))
    .where("target", "=", agent)
    .where("event", "=", "task_state")
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  return row && recordedEntryOf(row);
}
