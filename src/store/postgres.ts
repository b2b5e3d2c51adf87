import { PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { InputError, messageOf } from "../config/yaml-file.js";
import { type Engine, STORE_TIMEOUT_MS, StoreError } from "./engine.js";

const ignore = (): void => {};

function unavailable(error: unknown): never {
  throw new StoreError(messageOf(error) || String((error as { code?: string }).code));
}

/** A query that timed out may still run. Its connection could then be inside a transaction, so it is never reused. */
function guarded(client: pg.PoolClient): PostgresPoolClient {
  let failure: unknown;
  const query = (text: string, values: unknown[]): Promise<unknown> =>
    (failure ? Promise.reject(failure) : client.query(text, values)).catch((error) => {
      failure = error;
      return unavailable(error);
    });
  return { query, release: () => client.release(failure !== undefined) } as PostgresPoolClient;
}

export function postgres(url: string): Engine {
  if (!/^postgres(ql)?:\/\//.test(url)) throw new InputError("store: the secret must be a postgres:// URL");
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const clients = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: STORE_TIMEOUT_MS,
    query_timeout: STORE_TIMEOUT_MS,
    // A replica that freezes must not keep its locks.
    idle_in_transaction_session_timeout: STORE_TIMEOUT_MS * 2,
    types,
  });
  // A broken connection shows in the next query. Unheard, its event would end the process.
  clients.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const pool: PostgresPool = { connect: () => clients.connect().then(guarded, unavailable), end: () => clients.end() };
  return {
    dialect: new PostgresDialect({ pool }),
    lock: (transaction, name) => sql`select pg_advisory_xact_lock(hashtext(${`waybill ${name}`}))`.execute(transaction),
    serial: "bigint generated always as identity primary key",
    appendOnly: (table) => [
      `create function refuse_${table}_change() returns trigger language plpgsql as
        $$ begin raise exception '${table} is append-only'; end $$`,
      `create trigger ${table}_is_append_only before update or delete or truncate on ${table}
        execute function refuse_${table}_change()`,
    ],
  };
}
