import pLimit from "p-limit";
import { InputError, messageOf } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import type { ConfigSource } from "../../config/load.js";
import { type PackedConfig, Unpacker } from "../../config/packed.js";
import type { PublicAddress } from "../../routing/published.js";
import { planDigest } from "../../wiring/envoy/plan-digest.js";
import { Compilation } from "../compilation.js";
import type { BaseVerdict, Compiled, Verdict } from "./judge.js";
import { NamedFiles, withKeySet } from "./named-files.js";
import type { Applied, Outcome, Reload, Setback } from "./outcomes.js";
import { type FileText, type Reading, Watcher } from "./watcher.js";

const NO_CHANGE: Applied = { result: "applied", needRestart: [], retired: [], handovers: [] };

const failure = (error: unknown): Setback => ({ result: "failed", message: messageOf(error) });

function configText(reading: Reading): FileText {
  if ("problem" in reading) throw new InputError(reading.problem);
  // An empty config is valid, and accepts any name. But on a reload it is far likelier a write in progress.
  if (/^[ \t]*[^#\s]/m.test(reading.text)) return reading;
  throw new InputError(`${reading.file}: the file is empty; write {} to mean the defaults`);
}

const ownFile = ({ file }: ConfigSource): string[] => (file === undefined ? [] : [file]);

function isInForce(
  { text, included = [] }: ConfigSource,
  own: Reading | undefined,
  teams: readonly Reading[],
): boolean {
  const texts = new Map(included.filter(({ without }) => !without?.length).map((each) => [each.file, each.text]));
  const hasEveryTeam = teams.every((each) => "text" in each && texts.get(each.file) === each.text);
  // A pipe gives its text only once.
  return hasEveryTeam && teams.length === included.length && (!own || "problem" in own || own.text === text);
}

/** The config in force. A reload swaps it in one step. Reloads take turns, in the order in which they came. */
export class LiveConfig {
  /** Some file is not in force as it stands. */
  isStale = false;
  private readonly inTurn = pLimit(1);

  private constructor(
    public current: Config,
    public source: ConfigSource,
    private compiled: Compiled,
    private readonly unpacker: Unpacker,
    private readonly files: Watcher,
    private readonly named: NamedFiles,
    private readonly startedBehind: boolean,
  ) {}

  /** Throws an error with the code `bad_input` if the config's own file is invalid. A team's file stops no start. */
  static async open(given: ConfigSource): Promise<LiveConfig> {
    const files = new Watcher();
    const { next, included, teams } = await Compilation.run(undefined, async (compiler) => {
      const teams = await files.readMatching(await compiler.includeOf(given), false);
      return { teams, ...(await compiler.first({ source: given, teams: given.included ? undefined : teams })) };
    });
    const unpacker = new Unpacker();
    const config = await unpacker.unpack(next.packed);
    const named = new NamedFiles(files, given.overrides.caFile);
    const { paths, keySet } = await named.read(config, given.keySet ?? "", false);
    const [own] = await files.read(ownFile(given), false);
    files.follow([...ownFile(given), ...paths], config.include);
    const source = { ...given, included, keySet };
    // Whoever gave the source may have read it some time ago, or half written.
    const isBehind = !isInForce(source, own, teams) || keySet !== (given.keySet ?? keySet);
    return new LiveConfig(withKeySet(config, keySet), source, next, unpacker, files, named, isBehind);
  }

  get retired(): readonly PublicAddress[] {
    return this.compiled.retired;
  }

  /** `current`, for another thread. */
  get packed(): PackedConfig {
    return this.compiled.packed;
  }

  /** What an Envoy that runs `current` reports. */
  get planDigest(): string | undefined {
    return this.compiled.planDigest && planDigest(this.current, this.compiled.planDigest);
  }

  get warnings(): readonly string[] {
    return this.compiled.warnings;
  }

  /** A reload that was asked for, so nothing is held back. It reads the files again. */
  reload(): Promise<Reload> {
    return this.inTurn(() => this.takeFiles(true));
  }

  /** Takes these parts of a source that another has judged, in place of its own, and reads nothing. */
  follow(changes: Partial<ConfigSource>): Promise<Reload> {
    return this.inTurn(async () => {
      const source = { ...this.source, ...changes };
      const running = this.compiled;
      const { next, outcome } = await Compilation.run(running, (compiler) => compiler.compile({ source }, running));
      this.swap(await this.unpacker.unpack(next.packed), source, next);
      return outcome;
    }).catch(failure);
  }

  /** Reloads whenever a file changes. A file that may be cut short is held back if that could be why it protects less. */
  watch(onReload: (outcome: Reload) => void): void {
    let isWaiting = false;
    const onChange = async (): Promise<void> => {
      // A reload that waits for its turn has read nothing yet, and will take this change along.
      if (isWaiting) return;
      isWaiting = true;
      const outcome = await this.inTurn(() => {
        isWaiting = false;
        return this.takeFiles(false);
      });
      onReload(outcome);
    };
    void this.files.watch(onChange);
    if (this.startedBehind) void onChange();
  }

  private async takeFiles(isAsked: boolean): Promise<Reload> {
    const [first, ...besides] = await this.outcomesOfFiles(isAsked).catch((error): [Outcome] => [failure(error)]);
    this.isStale = [first, ...besides].some(({ result }) => result !== "applied");
    return besides.length > 0 ? { ...first, besides } : first;
  }

  private async outcomesOfFiles(isAsked: boolean): Promise<[Outcome, ...Outcome[]]> {
    const { source: before, compiled: running } = this;
    const { base, verdict } = await Compilation.run(running, (compiler) => this.judge(compiler, isAsked));
    const config = await this.unpacker.unpack(verdict.next.packed);
    const named = await this.named.read(config, before.keySet ?? "", isAsked);
    const { included, next } = verdict;
    this.swap(config, { ...before, ...base.version, included, keySet: named.keySet }, next);
    this.files.follow([...ownFile(before), ...named.paths], config.include);

    const applied = verdict.outcome;
    const hasChanged =
      named.hasChanged ||
      this.source.text !== before.text ||
      Buffer.compare(next.packed.bytes, running.packed.bytes) !== 0;
    const others = [
      ...verdict.setbacks,
      ...named.problems.map((message): Setback => ({ result: "failed", of: "named", message })),
    ];
    if (base.setback) return [base.setback, ...others, ...(hasChanged ? [applied] : [])];
    const [setback, ...rest] = others;
    return setback && !hasChanged && !isAsked ? [setback, ...rest] : [applied, ...others];
  }

  /** The teams' changes apply even if the config's own file does not. */
  private async judge(compiler: Compilation, isAsked: boolean): Promise<{ base: BaseVerdict; verdict: Verdict }> {
    const { source, compiled: running } = this;
    const { text, held = [], before = [] } = source;
    const inForce = { version: { text, held, before } };
    const [own] = await this.files.read(ownFile(source), isAsked);
    const judgeOwn = async (): Promise<BaseVerdict> =>
      own ? compiler.judgeBase(source, running, configText(own)) : inForce;
    const base = await judgeOwn().catch((error): BaseVerdict => ({ ...inForce, setback: failure(error) }));
    const teams = await this.files.readMatching(base.include ?? this.current.include, isAsked);
    // Compiling the text in force again, right after an invalid one, would only raise the peak of memory.
    if (base.version === inForce.version && base.setback && teams.length === 0 && !source.included?.length) {
      return { base, verdict: { outcome: NO_CHANGE, next: running, included: [], setbacks: [] } };
    }
    return { base, verdict: await compiler.compile({ source: { ...source, ...base.version }, teams }, running) };
  }

  private swap(config: Config, source: ConfigSource, compiled: Compiled): void {
    this.current = withKeySet(config, source.keySet);
    this.source = source;
    this.compiled = compiled;
  }
}
