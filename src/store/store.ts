import { randomBytes } from "node:crypto";
import { Kysely } from "kysely";
import type { StoreConfig } from "../config/gate.js";
import { readSecret } from "../config/secret.js";
import { InputError } from "../config/yaml-file.js";
import { type Engine, StoreError } from "./engine.js";
import { migrate } from "./migrations.js";
import type { Database } from "./tables.js";

/** The gate's database. Every method rejects with a `StoreError` while it is down, and works again once it is back. */
export class Store {
  private readonly db: Database;
  private migrated: Promise<void> | undefined;
  private readonly secrets = new Map<string, Buffer>();

  constructor(private readonly engine: Engine) {
    this.db = new Kysely({ dialect: engine.dialect });
  }

  /** The database, with its schema up to date. */
  async ready(): Promise<Database> {
    this.migrated ??= this.locked("schema", (db) => migrate(db, this.engine)).catch((error) => {
      this.migrated = undefined;
      throw error;
    });
    await this.migrated;
    return this.db;
  }

  /** Transactions with the same `lock` run one after another, on all replicas. */
  async transaction<Result>(lock: string, work: (db: Database) => Promise<Result>): Promise<Result> {
    await this.ready();
    return this.locked(lock, work);
  }

  /** 32 random bytes that all replicas share. */
  async secret(name: string): Promise<Buffer> {
    const known = this.secrets.get(name);
    if (known) return known;
    const { value } = await (await this.ready())
      .insertInto("secrets")
      .values({ name, value: randomBytes(32).toString("hex") })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ name }))
      .returning("value")
      .executeTakeFirstOrThrow();
    this.secrets.set(name, Buffer.from(value, "hex"));
    return this.secret(name);
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  private locked<Result>(lock: string, work: (db: Database) => Promise<Result>): Promise<Result> {
    return this.db.transaction().execute(async (transaction) => {
      await this.engine.lock(transaction, lock);
      return work(transaction);
    });
  }
}

async function engineOf(config: Exclude<StoreConfig, { kind: "none" }>): Promise<Engine> {
  if (config.kind === "sqlite") return (await import("./sqlite.js")).sqlite(config.file);
  const { url } = config;
  return (await import("./postgres.js")).postgres(typeof url === "string" ? url : readSecret(url, "store"));
}

/**
 * A newer schema, or a file that cannot be used, is an `InputError`. A server that is down may come back, so that
 * goes to `onDown`.
 */
export async function openStore(config: StoreConfig, onDown: (error: StoreError) => void): Promise<Store> {
  if (config.kind === "none") throw new InputError("store: it is none; name a SQLite file or a postgres:// URL");
  const store = new Store(await engineOf(config));
  await store.ready().catch((error) => {
    if (!(error instanceof StoreError)) throw error;
    if (config.kind === "postgres") return onDown(error);
    throw new InputError(
      `store: cannot use ${config.file} (${error.message}); name a SQLite file in a writable folder`,
    );
  });
  return store;
}

const shared = new WeakMap<object, Promise<Store>>();

/** One store for all parts of a process. `owner` is anything that they have in common. */
export function sharedStore(owner: object, ...options: Parameters<typeof openStore>): Promise<Store> {
  const store = shared.get(owner) ?? openStore(...options);
  shared.set(owner, store);
  return store;
}
