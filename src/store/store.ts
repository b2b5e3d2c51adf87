import { randomBytes } from "node:crypto";
import { type Expression, Kysely, type RawBuilder, type SqlBool } from "kysely";
import { InputError } from "../base/errors.js";
import type { StoreConfig } from "../config/config.js";
import { readSecret } from "../config/secret.js";
import { batchedReader } from "./batched-reader.js";
import { withDeadline } from "./deadline.js";
import { type ConnectionTerms, type Engine, QueryError, STORE_TIMEOUT_MS, StoreError } from "./engine.js";
import { LATEST_VERSION, migrate, schemaVersion } from "./migrations.js";
import type { Database, OwnerRow } from "./tables.js";

const SERVING: ConnectionTerms = { limitMs: STORE_TIMEOUT_MS, readOnly: false };
const WATCHING: ConnectionTerms = { ...SERVING, isUrgent: true };
/** A search may pass over a whole table. */
const BROWSING: ConnectionTerms = { limitMs: 10_000, readOnly: true };
/** A new index reads its whole table. */
const MIGRATING: ConnectionTerms = { limitMs: 30 * 60_000, readOnly: false };
const SCHEMA_WAIT_MS = 2 * STORE_TIMEOUT_MS;

/** The gate's database. Every method rejects with a `StoreError` while it is down, and works again once it is back. */
export class Store {
  /** Shared by all callers, so that their lookups share queries. */
  readonly readOwner: (key: string) => Promise<OwnerRow | undefined> = batchedReader(async (keys) =>
    (await this.ready()).selectFrom("owners").selectAll().where("key", "in", keys).execute(),
  );
  private readonly db: Database;
  private reader: Database | undefined;
  private watcher: Database | undefined;
  private upgrading: Promise<void> | undefined;
  private isUpToDate = false;
  private isClosed = false;
  private readonly secrets = new Map<string, Buffer>();

  constructor(private readonly engine: Engine) {
    this.db = new Kysely({ dialect: engine.dialect(SERVING) });
  }

  /** Brings the schema up to date, however long that takes. */
  upgrade(): Promise<void> {
    this.upgrading ??= this.migrateIfBehind().catch((error) => {
      this.upgrading = undefined;
      throw error;
    });
    return this.upgrading;
  }

  /** The database, with its schema up to date. */
  async ready(): Promise<Database> {
    if (this.isClosed) throw new StoreError("Waybill has closed it, and is stopping");
    if (!this.isUpToDate) await withDeadline(this.upgrade(), SCHEMA_WAIT_MS, "its schema is not up to date yet");
    return this.db;
  }

  /**
   * For a read whose cost grows with the store, such as a search or a count. It has connections of its own, so it holds
   * up no write. It sees every write that has been acknowledged.
   */
  async reading(): Promise<Database> {
    await this.ready();
    this.reader ??= new Kysely({ dialect: this.engine.dialect(BROWSING) });
    return this.reader;
  }

  /** For reading the blocks, one query at a time. A caller who floods the store cannot hold that up. */
  async watching(): Promise<Database> {
    await this.ready();
    this.watcher ??= new Kysely({ dialect: this.engine.dialect(WATCHING) });
    return this.watcher;
  }

  /** Transactions with the same `lock` run one after another, on all replicas. */
  async transaction<Result>(lock: string, work: (db: Database) => Promise<Result>): Promise<Result> {
    return this.locked(await this.ready(), lock, work);
  }

  /** Takes a further lock in a transaction. Those who take the same further locks must share their first one. */
  async lockAlso(transaction: Database, lock: string): Promise<void> {
    await this.engine.lock(transaction, lock);
  }

  /** Keeps those who lock this name waiting, but not others who share it. It must be a transaction's last lock. */
  async lockShared(transaction: Database, lock: string): Promise<void> {
    await this.engine.lockShared(transaction, lock);
  }

  /** Like SQL's `in`, for a list of any length: it is sent as one parameter. */
  isOneOf(text: Expression<string>, values: readonly string[]): RawBuilder<SqlBool> {
    return this.engine.isOneOf(text, values);
  }

  /** Ends a `select` so that it locks its rows, and leaves out those that another transaction has locked. */
  get skipLocked(): RawBuilder<unknown> {
    return this.engine.skipLocked;
  }

  /** 32 random bytes that all replicas share. */
  async secret(name: string): Promise<Buffer> {
    const known = this.secrets.get(name);
    if (known) return known;
    const db = await this.ready();
    const { value } = await db
      .insertInto("secrets")
      .values({ name, value: randomBytes(32).toString("hex") })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ name }))
      .returning("value")
      .executeTakeFirstOrThrow();
    const secret = Buffer.from(value, "hex");
    this.secrets.set(name, secret);
    return secret;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    // SQLite's last connection moves the log into the file, which one that only reads cannot do.
    await this.reader?.destroy();
    await this.watcher?.destroy();
    await this.db.destroy();
  }

  private async migrateIfBehind(): Promise<void> {
    const { engine } = this;
    if ((await schemaVersion(this.db, engine)) < LATEST_VERSION) {
      const patient: Database = new Kysely({ dialect: engine.dialect(MIGRATING) });
      await this.locked(patient, "schema", (db) => migrate(db, engine)).finally(() => patient.destroy());
    }
    this.isUpToDate = true;
  }

  private locked<Result>(db: Database, lock: string, work: (db: Database) => Promise<Result>): Promise<Result> {
    return db.transaction().execute(async (transaction) => {
      await this.engine.lock(transaction, lock);
      return work(transaction);
    });
  }
}

/** Loads only the driver that the config names. */
export async function engineOf(config: StoreConfig): Promise<Engine> {
  if (config.kind === "none") throw new InputError("store: it is none; name a SQLite file or a postgres:// URL");
  if (config.kind === "sqlite") {
    const { sqlite } = await import("./sqlite.js");
    return sqlite(config.file);
  }
  const { postgres } = await import("./postgres.js");
  const { url } = config;
  return postgres(() => (typeof url === "string" ? url : readSecret(url, "store")));
}

/**
 * A newer schema, or a file that cannot be used, is an `InputError`. A server that is down may come back, so that
 * goes to `onDown`.
 */
export async function openStore(config: StoreConfig, onDown: (error: StoreError) => void): Promise<Store> {
  const store = new Store(await engineOf(config));
  await store.upgrade().catch((error) => {
    if (error instanceof QueryError) {
      throw new InputError(`store: cannot set up its tables (${error.message}); give Waybill a database of its own`);
    }
    if (!(error instanceof StoreError)) throw error;
    if (config.kind !== "sqlite") return onDown(error);
    throw new InputError(
      `store: cannot use ${config.file} (${error.message}). The gate needs a store, and auth turns the gate on; ` +
        "set store to a postgres:// URL, which replicas can share, or to a SQLite file in a writable folder",
    );
  });
  return store;
}
