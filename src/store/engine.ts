import type { Dialect } from "kysely";
import type { Spelling } from "./migrations.js";
import type { Database } from "./tables.js";

/** How long a query, or the wait for a connection, may take. Envoy's `message_timeout` is several times this. */
export const STORE_TIMEOUT_MS = 2000;

/** The store did not answer. Whether a write took effect is not known. */
export class StoreError extends Error {}

export interface Engine extends Spelling {
  readonly dialect: Dialect;
  /** Makes other transactions that lock the same name wait for this one. */
  lock(transaction: Database, name: string): Promise<unknown>;
}
