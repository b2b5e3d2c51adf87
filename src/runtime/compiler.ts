// The heavy work of a reload: parse, check, compare with the running config, and pack. It reads no file, and takes and
// gives plain data, so it can run in any thread.
import { isDeepStrictEqual } from "node:util";
import { type Config, PART_KEYS } from "../config/config.js";
import { baseOf, type ConfigSource, parseSource } from "../config/load.js";
import { type PackedConfig, pack, Unpacker } from "../config/packed.js";
import type { Base } from "../config/resolve.js";
import { configWarnings } from "../config/warnings.js";
import { type Handover, handovers, type PublicAddress, retiredBy } from "../routing/published.js";
import { changedForEnvoy } from "./envoy-keys.js";
import { lostProtections } from "./protections.js";

/** Settings that listeners were built with. */
const FIXED_AT_START = ["listen", "admin", "tls", "maxBodyBytes", "store", "registration"] as const;

/** A large file that is cut short can lose thousands of protections. */
const MAX_NAMED_LOSSES = 50;

interface Applied {
  readonly result: "applied";
  readonly needRestart: readonly string[];
  /** The changed keys that Envoy enforces, and learns of only from a new config of its own. */
  readonly needEnvoyConfig: readonly string[];
  /** What this reload took out of scope. */
  readonly retired: readonly PublicAddress[];
  readonly handovers: readonly Handover[];
}

interface Held {
  readonly result: "held";
  /** The first of `count`. */
  readonly lost: readonly string[];
  readonly count: number;
}

interface Failed {
  readonly result: "failed";
  readonly message: string;
}

export type Reload = Applied | Held | Failed;

export interface Compiled {
  readonly packed: PackedConfig;
  readonly warnings: readonly string[];
  /** What reloads have taken out of scope since the start. Envoy may still route it, so the label stage refuses it. */
  readonly retired: readonly PublicAddress[];
}

export interface Proposal {
  readonly source: ConfigSource;
  readonly running: Compiled;
  /** No file that changed can be a write in progress. */
  readonly isWhole: boolean;
  /** If `source` goes on with a write in place that has been applied in part: the config before that write. */
  readonly beforeWrite: PackedConfig | undefined;
}

export type Verdict = { readonly outcome: Applied; readonly next: Compiled } | { readonly outcome: Held | Failed };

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

function compiled(config: Config, retired: readonly PublicAddress[]): Compiled {
  return { packed: pack(config), warnings: configWarnings(config), retired };
}

/** For one reading of the files. Each method throws an `InputError` if the source is invalid. */
export class Compiler {
  private readonly unpacker = new Unpacker();
  private parsed: { readonly text: string; readonly base: Base } | undefined;

  /** The patterns of `include`. */
  async includeOf(source: ConfigSource): Promise<readonly string[]> {
    return this.baseFor(source).config.include;
  }

  async first(source: ConfigSource): Promise<Compiled> {
    return compiled(parseSource(source, this.baseFor(source)), []);
  }

  async judge(proposal: Proposal): Promise<Verdict> {
    const { source, isWhole } = proposal;
    const written = parseSource(source, this.baseFor(source));
    const running = await this.unpacker.unpack(proposal.running.packed);
    const fixed = fixedSettings(running, written);
    const vitalKey = vitalKeys(written).find((key) => fixed.has(key));
    if (vitalKey) return { outcome: { result: "failed", message: `the change to ${vitalKey} needs a restart` } };

    const next: Config = Object.assign({}, written, ...fixed.values());
    const lost = isWhole ? [] : await this.lossesOf(running, next, proposal);
    if (lost.length > 0) {
      return { outcome: { result: "held", lost: lost.slice(0, MAX_NAMED_LOSSES), count: lost.length } };
    }

    const before = { config: running, retired: proposal.running.retired };
    const alreadyRetired = new Set(before.retired);
    const retired = retiredBy(before, next);
    const outcome: Applied = {
      result: "applied",
      needRestart: [...fixed.keys()],
      needEnvoyConfig: changedForEnvoy(running, next),
      retired: retired.filter((address) => !alreadyRetired.has(address)),
      handovers: handovers(before, next),
    };
    return { outcome, next: compiled(next, retired) };
  }

  /** A file that is cut between two rules grants less, and is applied. The rest of it must not then count as a gain. */
  private async lossesOf(running: Config, next: Config, proposal: Proposal): Promise<string[]> {
    const { retired } = proposal.running;
    const lost = lostProtections(running, next, retired);
    if (lost.length === 0 || !proposal.beforeWrite) return lost;
    const beforeWrite = await this.unpacker.unpack(proposal.beforeWrite);
    return lostProtections(beforeWrite, next, retired).length === 0 ? [] : lost;
  }

  private baseFor(source: ConfigSource): Base {
    if (this.parsed?.text !== source.text) this.parsed = { text: source.text, base: baseOf(source) };
    return this.parsed.base;
  }
}
