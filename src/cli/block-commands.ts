// What `waybill block`, `blocks` and `unblock` do.
import { randomBytes } from "node:crypto";
import { hostname, userInfo } from "node:os";
import { setTimeout } from "node:timers/promises";
import { blockInWords, liftBlock, type Signature, setBlock } from "../audit/blocking.js";
import { counted } from "../base/counted.js";
import { InputError } from "../base/errors.js";
import { aFew } from "../base/few.js";
import type { Config } from "../config/config.js";
import { type ConfigInPart, loadDespiteTeams } from "../config/load.js";
import { gateAdvice } from "../config/sections/gate.js";
import { blockReaders, blocksInForce, NOTE_EVERY_MS } from "../store/blocks.js";
import { QueryError, StoreError } from "../store/engine.js";
import { LATEST_VERSION } from "../store/migrations.js";
import { readStore } from "../store/reading.js";
import { engineOf, Store } from "../store/store.js";
import type { BlockReaderRow, BlockRow, Database } from "../store/tables.js";
import { blockScopeOf, doubtsIn, type ScopeFlags } from "./block-scope.js";
import { requireConfig } from "./config-file.js";
import { oneLine, print, printJson, warn } from "./output.js";
import { type Columns, table } from "./table.js";

/** A gate looks twice a second, and may first have to wait for a query's time limit. */
const WAIT_FOR_GATES_MS = 5000;
const POLL_MS = 100;
/** A gate under a flood can keep SQLite's lock from us for a while. */
const ATTEMPTS = 3;

export interface CommonOptions {
  readonly config?: string;
  readonly json?: boolean;
  readonly reason?: string;
  readonly by?: string;
}

export interface BlockOptions extends CommonOptions, ScopeFlags {
  readonly for?: number;
}

const NO_READER =
  "no running gate reads this store, so its blocks stop nothing yet. If a gate is running, it has another store or an " +
  "older release; run this command with that gate's config and environment";

const NO_ENVOY =
  "no Envoy has reached a gate yet. One whose config lacks the gate stops no call; check each with waybill doctor";

function gateConfig(options: CommonOptions): ConfigInPart {
  const file = requireConfig(options.config);
  const { config, lacksEntries } = loadDespiteTeams(file);
  const fail = (cause: string, fix: string): never => {
    throw new InputError(`${file}: ${cause}, so no gate would see a block; ${fix}, and restart Waybill`);
  };
  if (!config.gate) fail("the gate is off", `${gateAdvice(config)}, print Envoy's config again`);
  if (config.store.kind === "none") fail("store is none", "name a SQLite file or a postgres:// URL");
  return { config, lacksEntries };
}

/** Only a gate creates or migrates a store. */
function readCurrent<Result>(config: Config, read: (db: Database) => Promise<Result>): Promise<Result> {
  return readStore(config.store, (db, version) => {
    if (version === LATEST_VERSION) return read(db);
    throw new InputError(
      version === 0
        ? "store: no gate has ever used it, so none would see a block; give the gate's config with --config"
        : "store: an older release wrote it, so no gate would see a block; start this release's gate on it first",
    );
  });
}

async function retried<Result>(write: () => Promise<Result>, attempts: number = ATTEMPTS): Promise<Result> {
  try {
    return await write();
  } catch (error) {
    if (error instanceof StoreError && attempts > 1) return retried(write, attempts - 1);
    if (!(error instanceof StoreError || error instanceof QueryError)) throw error;
    throw new InputError(`store: cannot be written (${error.message}); mend that, see waybill blocks, and try again`);
  }
}

async function awaitGates(store: Store, revision: number): Promise<BlockReaderRow[]> {
  const deadline = Date.now() + WAIT_FOR_GATES_MS;
  for (;;) {
    const gates = await blockReaders(await store.ready());
    const isAwaited = gates.some((gate) => gate.revision < revision && gate.seen_at > Date.now() - 2 * NOTE_EVERY_MS);
    if (!isAwaited || Date.now() > deadline) return gates;
    await setTimeout(POLL_MS);
  }
}

function account(): string {
  try {
    return `${process.env.SUDO_USER || userInfo().username}@${hostname()}`;
  } catch {
    // A container's user may have no name.
    return `${process.getuid?.()}@${hostname()}`;
  }
}

const signatureOf = ({ by, reason }: CommonOptions): Signature =>
  by === undefined ? { by: account(), reason } : { by, account: account(), reason };

const timeOf = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

function asJson({ id, caller, token, issuer, name, tool, reason, set_by, set_at, expires_at }: BlockRow): object {
  return {
    id,
    caller,
    token,
    issuer,
    name,
    tool,
    reason,
    by: set_by,
    since: timeOf(set_at),
    until: timeOf(expires_at),
  };
}

/** Makes one change, and says how many gates have taken it. */
async function change(
  config: Config,
  options: CommonOptions,
  write: (store: Store) => Promise<BlockRow>,
  inWords: (row: BlockRow) => string,
): Promise<void> {
  const store = new Store(await engineOf(config.store));
  try {
    const row = await retried(() => write(store));
    if (!options.json) print([oneLine(inWords(row))]);
    const gates = await awaitGates(store, row.revision).catch((error) => {
      if (error instanceof StoreError) return undefined;
      throw error;
    });
    const behind = (gates ?? []).filter(({ revision }) => revision < row.revision);
    const counts = gates && { taken: gates.length - behind.length, known: gates.length };
    if (options.json) printJson({ ...asJson(row), gates: counts ?? null });
    else if (counts?.known) print([`Taken by ${counts.taken} of ${counted(counts.known, "gate")}.`]);
    const late = behind.map(({ place, seen_at }) => oneLine(`${place} (last seen ${timeOf(seen_at)})`));
    if (late.length > 0) warn([`not yet taken by ${aFew(late)}; such a gate has died, or cannot reach the store`]);
    if (!counts?.known)
      warn([counts ? NO_READER : "it is stored, but the store did not say which gates have taken it"]);
    else if (!gates?.some(({ was_called }) => was_called)) warn([NO_ENVOY]);
  } finally {
    await store.close();
  }
}

export async function block(options: BlockOptions): Promise<void> {
  const { config, lacksEntries } = gateConfig(options);
  const scope = blockScopeOf(config, options, lacksEntries);
  const doubts = await readCurrent(config, (db) => doubtsIn(config, scope, db));
  const signed = signatureOf(options);
  const now = Date.now();
  const fresh = {
    id: `blk_${randomBytes(6).toString("hex")}`,
    ...scope,
    reason: signed.reason ?? null,
    set_by: signed.by,
    set_at: now,
    expires_at: options.for === undefined ? null : now + options.for,
  };
  const until = fresh.expires_at === null ? `you run waybill unblock ${fresh.id}` : timeOf(fresh.expires_at);
  await change(
    config,
    options,
    (store) => setBlock(store, fresh, signed),
    (row) => `${row.id} blocks ${blockInWords(row)}, until ${until}`,
  );
  warn(doubts.map(oneLine));
}

export async function unblock(id: string, options: CommonOptions): Promise<void> {
  const { config } = gateConfig(options);
  const inForce = await readCurrent(config, (db) => blocksInForce(db, Date.now()).selectAll().execute());
  const now = Date.now();
  async function lift(store: Store): Promise<BlockRow> {
    const row = await liftBlock(store, id, now, signatureOf(options));
    if (!row) throw new InputError(oneLine(`there is no block ${id}; waybill blocks shows the id of each`));
    if (row.lifted_at === now) return row;
    const ending = row.lifted_at ? `was lifted at ${timeOf(row.lifted_at)}` : `ran out at ${timeOf(row.expires_at)}`;
    throw new InputError(`${row.id} ${ending}; waybill blocks shows those that are in force`);
  }
  await change(config, options, lift, (row) => `Lifted ${row.id}, which blocked ${blockInWords(row)}`);
  const lifted = inForce.find((row) => row.id === id);
  const alike = inForce.filter((row) => lifted && row !== lifted && blockInWords(row) === blockInWords(lifted));
  if (alike.length > 0) warn([`the same calls are still blocked by ${aFew(alike.map((row) => row.id))}`]);
}

const toSecond = (ms: number | null): string => timeOf(ms)?.replace(/\.\d+/, "") ?? "";

const COLUMNS: Columns<BlockRow> = {
  ID: ({ id }) => id,
  BLOCKS: blockInWords,
  SINCE: ({ set_at }) => toSecond(set_at),
  UNTIL: ({ expires_at }) => toSecond(expires_at),
  BY: ({ set_by }) => set_by,
  REASON: ({ reason }) => reason ?? "",
};

export async function listBlocks(options: CommonOptions): Promise<void> {
  await readCurrent(gateConfig(options).config, async (db) => {
    const rows = await blocksInForce(db, Date.now()).selectAll().orderBy("revision").execute();
    if (options.json) printJson(rows.map(asJson));
    else print(rows.length > 0 ? table(COLUMNS, rows) : ["No block is in force."]);
    if ((await blockReaders(db)).length === 0) warn([NO_READER]);
  });
}
