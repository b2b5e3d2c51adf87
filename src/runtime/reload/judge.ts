// The heavy work of a reload: parse, check, compare with the running config, and pack. It reads no file, and takes and
// gives plain data, so it can run in any thread.
import { isDeepStrictEqual } from "node:util";
import { exceptWarnings } from "../../access/exceptions.js";
import { memoized } from "../../base/memo.js";
import { type Config, type IncludedFile, PART_KEYS, type Version } from "../../config/config.js";
import { baseOf, type ConfigSource } from "../../config/load.js";
import { type PackedConfig, pack, Unpacker } from "../../config/packed.js";
import type { Base } from "../../config/resolve.js";
import { configSchema } from "../../config/schema.js";
import { configWarnings } from "../../config/warnings.js";
import { handovers, type PublicAddress, retiredBy } from "../../routing/published.js";
import { digestOfPlan } from "../../wiring/envoy/plan-digest.js";
import { configInForce } from "./in-force.js";
import { type Applied, heldBack, type Setback } from "./outcomes.js";
import type { Reader } from "./protections.js";
import { TeamFiles } from "./team-files.js";
import { holding, nextVersion } from "./versions.js";
import type { FileText, Reading } from "./watcher.js";

/** Settings that listeners were built with. */
const FIXED_AT_START = ["listen", "admin", "tls", "maxBodyBytes", "store", "registration"] as const;

export interface Compiled {
  readonly packed: PackedConfig;
  readonly warnings: readonly string[];
  /** Undefined under `registration`, where the controller keeps Envoy in step. */
  readonly planDigest: string | undefined;
  /** What reloads have taken out of scope since the start. Envoy may still route it, so the label stage refuses it. */
  readonly retired: readonly PublicAddress[];
}

export interface Proposal {
  readonly source: ConfigSource;
  /** The teams' files as they are on the disk. Without them, those of `source` stay. */
  readonly teams?: readonly Reading[] | undefined;
}

export interface BaseVerdict {
  readonly version: Version;
  /** The patterns of `include`, if the new text is in force. */
  readonly include?: readonly string[];
  readonly setback?: Setback;
}

export interface Verdict {
  readonly outcome: Applied;
  readonly next: Compiled;
  /** The teams' files that are in force, and why others are not. */
  readonly included: readonly IncludedFile[];
  readonly setbacks: readonly Setback[];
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

/** With `auth`, the gate can come or go in an edit that does not mention it. */
function restartAdvice(key: string, running: Config, next: Config): string {
  if (key === "gate" && next.gate && next.auth) {
    return "auth turns the gate on, which needs a restart; until then, callers share their sessions and tasks";
  }
  if (key === "gate" && running.auth && !next.auth) {
    return "removing auth turns the gate off, which needs a restart; until then, calls still need a token";
  }
  return `the change to ${key} needs a restart`;
}

/**
 * A change to one of these keys fails the whole file. The rest of it may count on a protection that is not running, or
 * drop one that is.
 */
function vitalChange(running: Config, next: Config): Setback | undefined {
  const fixed = fixedSettings(running, next);
  const key = ["gate", "approvals", "registration", ...(next.gate ? ["store"] : [])].find((each) => fixed.has(each));
  if (key === undefined) return undefined;
  return { result: "failed", of: "restart", message: restartAdvice(key, running, next) };
}

function compiled(config: Config, retired: readonly PublicAddress[], running?: Compiled): Compiled {
  const packed = pack(config);
  // The digest is costly, and many reloads are for a key, a certificate or a file that is not taken.
  const isSame = running && Buffer.compare(packed.bytes, running.packed.bytes) === 0;
  const planDigest = isSame || config.registration ? running?.planDigest : digestOfPlan(config);
  return { packed, warnings: [...configWarnings(config), ...exceptWarnings(config)], planDigest, retired };
}

const parsedOnce = (): ((source: ConfigSource) => Base) => memoized(baseOf, ({ text }: ConfigSource) => text);

interface Judged extends Omit<Verdict, "next"> {
  readonly config: Config;
  readonly retired: readonly PublicAddress[];
}

/** For one reading of the files. Each method throws an `InputError` if the config's own file is invalid. */
export class Compiler {
  private unpacker = new Unpacker();
  private baseFor = parsedOnce();

  /** The patterns of `include`. */
  async includeOf(source: ConfigSource): Promise<readonly string[]> {
    return this.baseFor(source).config.include;
  }

  async first({ source, teams }: Proposal): Promise<Pick<Verdict, "next" | "included">> {
    const files = new TeamFiles(this.baseFor(source));
    const { included = [] } = teams ? files.first(teams) : source;
    return { next: compiled(configInForce({ ...source, included }, this.baseFor, files), []), included };
  }

  /** What becomes of a new text of the config's own file. `source` is the one in force. */
  async judgeBase(source: ConfigSource, running: Compiled, reading: FileText): Promise<BaseVerdict> {
    const base = this.baseFor({ ...source, text: reading.text });
    const reader: Reader = {
      ofText: (text) => this.baseFor({ ...source, text }).config,
      ofValue(value) {
        const { data } = configSchema.safeParse(value ?? {});
        return data && base.resolve(data).config;
      },
    };
    // First, so that its parsed texts and the running config are not in memory together.
    const { version, lost } = nextVersion(reader, source, reading);
    const setback = vitalChange(await this.unpacker.unpack(running.packed), base.config);
    if (setback) return { version: holding(reader, source, reading.text), setback };
    return lost.length > 0
      ? { version, setback: heldBack(reading.file, lost) }
      : { version, include: base.config.include };
  }

  async compile(proposal: Proposal, last: Compiled): Promise<Verdict> {
    const { config, retired, ...verdict } = await this.judge(proposal, last);
    // The plan takes about as much memory as the config, so all else that was parsed or unpacked goes first.
    this.unpacker = new Unpacker();
    this.baseFor = parsedOnce();
    return { ...verdict, next: compiled(config, retired, last) };
  }

  private async judge({ source, teams }: Proposal, { packed, retired: retiredBefore }: Compiled): Promise<Judged> {
    const files = new TeamFiles(this.baseFor(source));
    const inForce = source.included ?? [];
    const { included, setbacks } = teams ? files.next(inForce, teams) : { included: inForce, setbacks: [] };
    const written = configInForce({ ...source, included }, this.baseFor, files);
    const running = await this.unpacker.unpack(packed);
    const fixed = fixedSettings(running, written);
    const next: Config = Object.assign({}, written, ...fixed.values());

    const before = { config: running, retired: retiredBefore };
    const alreadyRetired = new Set(retiredBefore);
    const retired = retiredBy(before, next);
    const outcome: Applied = {
      result: "applied",
      needRestart: [...fixed.keys()],
      retired: retired.filter((address) => !alreadyRetired.has(address)),
      handovers: handovers(before, next),
    };
    return { outcome, config: next, retired, included, setbacks };
  }
}
