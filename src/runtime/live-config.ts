import { isDeepStrictEqual } from "node:util";
import { InputError, messageOf } from "../base/errors.js";
import { type Config, PART_KEYS } from "../config/config.js";
import { baseOf, type ConfigSource, parseSource } from "../config/load.js";
import type { Base } from "../config/resolve.js";
import { readIncluded } from "../config/teams/files.js";
import { type Handover, handovers, type PublicAddress, retiredBy } from "../routing/published.js";
import { changedForEnvoy } from "./envoy-keys.js";
import { IncludedFiles } from "./included-files.js";
import { lostProtections } from "./protections.js";
import { type FileText, WatchedFile } from "./watched-file.js";

/** Settings that listeners were built with. */
const FIXED_AT_START = ["listen", "admin", "tls", "maxBodyBytes", "store", "registration"] as const;

interface Applied {
  readonly result: "applied";
  readonly needRestart: readonly string[];
  /** The changed keys that Envoy enforces, and learns of only from a new config of its own. */
  readonly needEnvoyConfig: readonly string[];
  /** What this reload took out of scope. */
  readonly retired: readonly PublicAddress[];
  readonly handovers: readonly Handover[];
}

export type Reload =
  | Applied
  | { readonly result: "held"; readonly lost: readonly string[] }
  | { readonly result: "failed"; readonly message: string };

interface Reading {
  readonly source: ConfigSource;
  readonly base: Base;
  /** No file that changed can be a write in progress. */
  readonly isWhole: boolean;
}

/** The changes that need a restart, by key. Each comes with the part of `running` that undoes it. */
function fixedSettings(running: Config, next: Config): Map<string, Partial<Config>> {
  const fixed = new Map<string, Partial<Config>>();
  for (const key of FIXED_AT_START) {
    if (!isDeepStrictEqual(next[key], running[key])) fixed.set(key, { [key]: running[key] });
  }
  for (const key of PART_KEYS) {
    const was = running[key];
    const now = next[key];
    if (Boolean(was) !== Boolean(now)) {
      fixed.set(key, { [key]: was });
    } else if (was && now && !isDeepStrictEqual(now.listen, was.listen)) {
      fixed.set(`${key}.listen`, { [key]: { ...now, listen: was.listen } });
    }
  }
  return fixed;
}

/**
 * A change to one of these keys fails the whole reload. The rest of such a file may count on a protection that is not
 * running, or drop one that is.
 */
function vitalKeys({ gate }: Config): string[] {
  return ["gate", "approvals", "registration", ...(gate ? ["store"] : [])];
}

/** Whether each file of `before` has at most grown, as under a write that is still going on. */
function continues(source: ConfigSource, before: ConfigSource): boolean {
  const texts = new Map(source.included?.map(({ file, text }) => [file, text]));
  const { text, included = [] } = before;
  return source.text.startsWith(text) && included.every((each) => texts.get(each.file)?.startsWith(each.text));
}

/** The config in force. A reload swaps it whole, or not at all. */
export class LiveConfig {
  current: Config;
  source: ConfigSource;
  /** What reloads have taken out of scope since the start. Envoy may still route it, so the label stage refuses it. */
  retired: readonly PublicAddress[] = [];
  private readonly file: WatchedFile | undefined;
  private readonly included = new IncludedFiles();
  /** Kept only under `registration`, where the config changes often and its file seldom. */
  private base: Base | undefined;
  /** If `current` was written in place, and so may be the start of a longer file: the config before that write. */
  private beforeWrite: Config | undefined;

  constructor(source: ConfigSource) {
    const base = baseOf(source);
    this.source = { ...source, included: source.included ?? readIncluded(base.config.include) };
    this.current = parseSource(this.source, base);
    this.base = base.config.registration && base;
    this.file = source.file === undefined ? undefined : new WatchedFile(source.file);
  }

  /** A reload that was asked for, so nothing is held back. It reads the files again. */
  reload(): Reload {
    return this.attempt(() => ({ ...this.reading(), isWhole: true }));
  }

  /** Takes these parts of a source in place of its own, and reads nothing. */
  follow(changes: Partial<ConfigSource>): Reload {
    return this.attempt(() => {
      const source = { ...this.source, ...changes };
      return { source, base: this.baseFor(source), isWhole: true };
    });
  }

  /** Reloads whenever a file changes. A file that may be half written is held back if it protects less. */
  watch(onReload: (outcome: Reload) => void): void {
    const onChange = (): void => onReload(this.attempt(() => this.reading()));
    this.file?.watch(this.source.text, onChange);
    this.included.watch(this.current, onChange);
  }

  private attempt(read: () => Reading): Reload {
    try {
      return this.take(read());
    } catch (error) {
      return { result: "failed", message: messageOf(error) };
    }
  }

  private baseFor(source: ConfigSource): Base {
    return (source.text === this.source.text && this.base) || baseOf(source);
  }

  private reading(): Reading {
    const { text, isWhole } = this.read();
    const base = this.baseFor({ ...this.source, text });
    const included = this.included.read(base.config.include);
    const running = new Map(this.current.included.map(({ file, text }) => [file, text]));
    const changed = included.filter(({ file, text }) => running.get(file) !== text);
    const onlyTeamsChanged = text === this.source.text && (changed.length > 0 || included.length !== running.size);
    return {
      source: { ...this.source, text, included },
      base,
      isWhole: (isWhole || onlyTeamsChanged) && changed.every((each) => each.isWhole),
    };
  }

  private take({ source, base, isWhole }: Reading): Reload {
    const running = this.current;
    const written = parseSource(source, base);
    const fixed = fixedSettings(running, written);
    const vitalKey = vitalKeys(written).find((key) => fixed.has(key));
    if (vitalKey) return { result: "failed", message: `the change to ${vitalKey} needs a restart` };

    const next: Config = Object.assign({}, written, ...fixed.values());
    const beforeWrite = continues(source, this.source) ? this.beforeWrite : undefined;
    const lost = isWhole ? [] : this.lossesOf(next, beforeWrite);
    if (lost.length > 0) return { result: "held", lost };
    this.beforeWrite = isWhole ? undefined : (beforeWrite ?? running);

    const before = { config: running, retired: this.retired };
    const alreadyRetired = new Set(this.retired);
    this.retired = retiredBy(before, next);
    this.current = next;
    this.source = source;
    this.base = next.registration && base;
    return {
      result: "applied",
      needRestart: [...fixed.keys()],
      needEnvoyConfig: changedForEnvoy(running, next),
      retired: this.retired.filter((address) => !alreadyRetired.has(address)),
      handovers: handovers(before, next),
    };
  }

  /** A file that is cut between two rules grants less, and is applied. The rest of it must not then count as a gain. */
  private lossesOf(next: Config, beforeWrite: Config | undefined): string[] {
    const lost = lostProtections(this.current, next, this.retired);
    if (lost.length === 0 || !beforeWrite) return lost;
    return lostProtections(beforeWrite, next, this.retired).length === 0 ? [] : lost;
  }

  private read(): FileText {
    if (!this.file) return { text: this.source.text, isWhole: true };
    const reading = this.file.read();
    // An empty config is valid, and accepts any name. But on a reload it is far likelier a write in progress.
    if (/^[ \t]*[^#\s]/m.test(reading.text)) return reading;
    throw new InputError(`${this.file.path}: the file is empty; write {} to mean the defaults`);
  }
}
