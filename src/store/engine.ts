import type { Dialect, Expression, RawBuilder, SqlBool } from "kysely";
import { type ErrorCode, WaybillError } from "../base/errors.js";
import type { SqlSpelling } from "./migrations.js";
import type { Database } from "./tables.js";

/** How long a query, or the wait for a lock or a connection, may take. Envoy's `message_timeout` is several times this. */
export const STORE_TIMEOUT_MS = 2000;
/** A database keeps the time limit itself, and says why. We wait this much longer for one that has gone silent. */
export const GRACE_MS = 500;

/** The store did not answer, or cannot do its work now. Whether a write took effect is not known. */
export class StoreError extends WaybillError {
  readonly code: ErrorCode = "store_unavailable";
}

/** The store is working, and turned down what we sent. Trying again will not help. */
export class QueryError extends WaybillError {
  readonly code: ErrorCode = "query_rejected";
}

export interface ConnectionTerms {
  /** The time limit of one query. */
  readonly limitMs: number;
  readonly readOnly: boolean;
  /** Its queries wait behind no others. They must be few and short. */
  readonly isUrgent?: boolean;
}

export interface Engine extends SqlSpelling {
  /** Each dialect has connections of its own, but on SQLite an urgent one shares the first dialect's. */
  dialect(access: ConnectionTerms): Dialect;
  /** Makes other transactions that lock the same name wait for this one. */
  lock(transaction: Database, name: string): Promise<unknown>;
  /** Waits only for `lock` of the same name, and makes only that wait. */
  lockShared(transaction: Database, name: string): Promise<unknown>;
  isOneOf(text: Expression<string>, values: readonly string[]): RawBuilder<SqlBool>;
  readonly skipLocked: RawBuilder<unknown>;
  /** Names the transactions that may yet commit a row of this table with a lower id than one that is visible. */
  openWriters(db: Database, table: string): Promise<string[]>;
}
