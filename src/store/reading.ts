// For commands that only read. Nothing is created or migrated, so they meet the schema of whichever release wrote it.
import { existsSync } from "node:fs";
import { Kysely } from "kysely";
import { InputError } from "../base/errors.js";
import type { StoreConfig } from "../config/config.js";
import { type ConnectionTerms, type Engine, QueryError, StoreError } from "./engine.js";
import { schemaVersion } from "./migrations.js";
import { engineOf } from "./store.js";
import type { Database } from "./tables.js";

/** A filter may have to pass over years of rows. */
const READING: ConnectionTerms = { limitMs: 60_000, readOnly: true };

/** Runs `read` with the store and its schema's version. A store that cannot be read is an `InputError`. */
export async function readStore<Result>(
  config: StoreConfig,
  read: (db: Database, version: number, engine: Engine) => Promise<Result>,
): Promise<Result> {
  if (config.kind === "sqlite" && !existsSync(config.file)) {
    throw new InputError(
      `store: ${config.file} does not exist, so no gate has run with it; give the gate's config with --config, ` +
        "or restart a Waybill that started with the gate off",
    );
  }
  const engine = await engineOf(config);
  const db: Database = new Kysely({ dialect: engine.dialect(READING) });
  try {
    return await read(db, await schemaVersion(db, engine), engine);
  } catch (error) {
    if (!(error instanceof StoreError || error instanceof QueryError)) throw error;
    throw new InputError(
      `store: cannot be read (${error.message}); check that it is up, that this user may read it, and the config's store`,
    );
  } finally {
    await db.destroy();
  }
}
