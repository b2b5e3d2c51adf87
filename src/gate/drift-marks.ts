// Which tools have drifted, and for whom. Calls are judged from memory, and `sync` keeps that in step with the store.
//
// A server may describe a tool differently to one caller, and a caller may be able to provoke that. So one caller's
// drift stops only that caller, until its own list is right again. Two callers' stops everyone, until anyone's is.
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { digestOf } from "../base/digest.js";
import type { LockSource } from "../config/lock.js";
import type { Caller } from "../identity/caller.js";
import { type DriftedTools, EVERYONE } from "../store/drifted-tools.js";
import type { DriftedToolRow as Mark } from "../store/tables.js";
import { DriftKeys } from "./drift-keys.js";

/** A server can make up any number of names. Beyond these, one mark stands for all that its lock lacks. */
const MAX_NEW_TOOLS = 200;
const MAX_RECENT_LISTS = 200;
/** How long a list waits for its marks to be stored. They hold on this replica meanwhile, and are stored later. */
const SETTLE_MS = 1000;
/** Another replica may still have the lock that a mark was made under. */
const KEEP_FOREIGN_MS = 24 * 3600_000;

/** The names of the tools in one list. */
export interface Sightings {
  readonly drifted: string[];
  readonly unchanged: string[];
}

interface List {
  readonly server: string;
  readonly witness: string;
  readonly unchanged: readonly string[];
  readonly time: number;
}

interface Write {
  readonly mark: Mark;
  readonly isRemoval: boolean;
}

interface Sharing {
  readonly table: DriftedTools;
  onFault(error: unknown): void;
}

/** Where callers have no identity, they are all one. */
const witnessOf = (caller: Caller | undefined): string => digestOf([caller?.issuer, caller?.subject]);
const binds = (mark: Mark | undefined, witness: string): boolean => [witness, EVERYONE].includes(mark?.witness ?? "");

export class DriftMarks {
  /** False until the store has been read once. */
  isLoaded: boolean;
  /** By server and key. */
  private readonly marks = new Map<string, Map<string, Mark>>();
  private readonly keys = new Map<string, DriftKeys>();
  /** The latest for each mark, until the store has it. */
  private readonly unwritten = new Map<string, Write>();
  /** The lists since the store was read, which may end a mark that this replica has yet to learn of. */
  private recent: List[] = [];
  private lastDigest: string | undefined;
  private readonly inTurn = pLimit(1);
  private nextSync: Promise<void> | undefined;

  constructor(
    private readonly lock: LockSource,
    private readonly sharing?: Sharing,
  ) {
    this.isLoaded = !sharing;
    lock.onChange(() => {
      this.keys.clear();
      this.removeForeign(Infinity);
    });
  }

  /** It knows something that the store does not. */
  get isAhead(): boolean {
    return this.unwritten.size > 0;
  }

  /** Changes when a mark begins or ends, or binds other callers. */
  get digest(): string {
    this.lastDigest ??= digestOf(this.all.map(({ server, tool, witness }) => `${server} ${tool} ${witness}`).sort());
    return this.lastDigest;
  }

  hasAny(server: string): boolean {
    return this.marks.has(server);
  }

  refuses(server: string, tool: string, caller: Caller | undefined): boolean {
    const marks = this.marks.get(server);
    if (!marks) return false;
    const keys = this.keysOf(server);
    const key = keys.of(tool);
    const found = [marks.get(key), keys.isNew(key) ? marks.get(keys.anyNew) : undefined];
    return found.some((mark) => mark && binds(mark, witnessOf(caller)));
  }

  /** Takes in a list that `caller` is about to get. */
  async note(server: string, caller: Caller | undefined, { drifted, unchanged }: Sightings): Promise<void> {
    if (drifted.length + unchanged.length === 0) return;
    const hidden = new Set(drifted);
    const time = Date.now();
    const list = { server, witness: witnessOf(caller), unchanged: unchanged.filter((tool) => !hidden.has(tool)), time };
    const hasCleared = this.clear(list, Infinity);
    if (hidden.size > 0) this.markAll(list, hidden);
    if (this.sharing && this.recent.push(list) > MAX_RECENT_LISTS) this.recent.shift();
    if (hasCleared || hidden.size > 0) await this.settle();
  }

  /** Writes what is unwritten, and reads what other replicas have written. Callers that wait share one turn. */
  sync(): Promise<void> {
    this.nextSync ??= this.inTurn(() => {
      this.nextSync = undefined;
      const isIdle = this.lock.current.size === 0 && !this.isAhead;
      return this.sharing && !isIdle ? this.exchange(this.sharing.table) : undefined;
    });
    return this.nextSync;
  }

  /** Like `sync`, but a store that is down holds it up only briefly, and does not make it fail. */
  async settle(): Promise<void> {
    if (!this.sharing) return;
    await Promise.race([this.sync().catch(this.sharing.onFault), setTimeout(SETTLE_MS, undefined, { ref: false })]);
  }

  private get all(): Mark[] {
    return [...this.marks.values()].flatMap((marks) => [...marks.values()]);
  }

  private async exchange(table: DriftedTools): Promise<void> {
    await this.write(table);
    const earlier = new Set(this.recent);
    const rows = await table.readIfChanged();
    if (rows) this.load(rows);
    this.recent = this.recent.filter((list) => !earlier.has(list));
    this.isLoaded = true;
  }

  private async write(table: DriftedTools): Promise<void> {
    const writes = [...this.unwritten];
    const marksOf = (isRemoval: boolean): Mark[] =>
      writes.flatMap(([, write]) => (write.isRemoval === isRemoval ? [write.mark] : []));
    if (writes.length === 0) return;
    await table.add(marksOf(false));
    await table.remove(marksOf(true));
    for (const [id, write] of writes) if (this.unwritten.get(id) === write) this.unwritten.delete(id);
  }

  private load(rows: readonly Mark[]): void {
    this.marks.clear();
    this.lastDigest = undefined;
    for (const mark of rows) this.apply({ mark, isRemoval: false });
    for (const write of this.unwritten.values()) this.apply(write);
    for (const list of this.recent) this.clear(list, list.time);
    this.removeForeign(Date.now() - KEEP_FOREIGN_MS);
  }

  private markAll({ server, witness, time }: List, tools: ReadonlySet<string>): void {
    const keys = this.keysOf(server);
    let room = MAX_NEW_TOOLS - [...(this.marks.get(server)?.keys() ?? [])].filter((key) => keys.isNew(key)).length;
    for (const name of tools) {
      const own = keys.of(name);
      const marks = this.marks.get(server);
      const tool = keys.isNew(own) && !marks?.has(own) && room-- <= 0 ? keys.anyNew : own;
      const isFirst = (marks?.get(tool)?.witness ?? witness) === witness;
      this.change({ mark: { server, tool, witness: isFirst ? witness : EVERYONE, seen_at: time }, isRemoval: false });
    }
  }

  /** Ends the marks from before `time` that the list shows to be over. Says whether there were any. */
  private clear({ server, witness, unchanged }: List, time: number): boolean {
    const marks = this.marks.get(server);
    if (!marks) return false;
    const keys = this.keysOf(server);
    const over = unchanged
      .flatMap((tool) => marks.get(keys.of(tool)) ?? [])
      .filter((mark) => binds(mark, witness) && mark.seen_at < time);
    for (const mark of over) this.change({ mark, isRemoval: true });
    return over.length > 0;
  }

  /** Removes the marks from before `time` that were made under another lock. */
  private removeForeign(time: number): void {
    for (const mark of this.all) {
      if (mark.seen_at < time && !this.keysOf(mark.server).has(mark.tool)) this.change({ mark, isRemoval: true });
    }
  }

  private change(write: Write): void {
    this.apply(write);
    if (this.sharing) this.unwritten.set(`${write.mark.server} ${write.mark.tool}`, write);
  }

  private apply({ mark, isRemoval }: Write): void {
    this.lastDigest = undefined;
    const marks = this.marks.get(mark.server) ?? new Map<string, Mark>();
    if (isRemoval) marks.delete(mark.tool);
    else marks.set(mark.tool, mark);
    if (marks.size > 0) this.marks.set(mark.server, marks);
    else this.marks.delete(mark.server);
  }

  keysOf(server: string): DriftKeys {
    const keys = this.keys.get(server) ?? new DriftKeys(this.lock.current.get(server));
    this.keys.set(server, keys);
    return keys;
  }
}
