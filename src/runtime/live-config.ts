import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { InputError, messageOf } from "../base/errors.js";
import type { Config } from "../config/config.js";
import type { ConfigSource } from "../config/load.js";
import { type PackedConfig, Unpacker } from "../config/packed.js";
import { readIncluded } from "../config/teams/files.js";
import type { PublicAddress } from "../routing/published.js";
import { Compilation } from "./compilation.js";
import type { Compiled, Proposal, Reload } from "./compiler.js";
import { IncludedFiles } from "./included-files.js";
import { type FileText, WatchedFile } from "./watched-file.js";

type Reading = Pick<Proposal, "source" | "isWhole">;

/** Whether each file of `before` has at most grown, as under a write that is still going on. */
function continues(source: ConfigSource, before: ConfigSource): boolean {
  const texts = new Map(source.included?.map(({ file, text }) => [file, text]));
  const { text, included = [] } = before;
  return source.text.startsWith(text) && included.every((each) => texts.get(each.file)?.startsWith(each.text));
}

/** The config in force. A reload swaps it whole, or not at all. Reloads take turns, in the order in which they came. */
export class LiveConfig {
  private readonly file: WatchedFile | undefined;
  private readonly included = new IncludedFiles();
  private readonly inTurn = pLimit(1);
  /** If `current` was written in place, and so may be the start of a longer file: the config before that write. */
  private beforeWrite: PackedConfig | undefined;

  private constructor(
    public current: Config,
    public source: ConfigSource,
    private compiled: Compiled,
    private readonly unpacker: Unpacker,
  ) {
    this.file = source.file === undefined ? undefined : new WatchedFile(source.file);
  }

  /** Throws an error with the code `bad_input` if the source is invalid. */
  static async open(given: ConfigSource): Promise<LiveConfig> {
    const { source, compiled } = await Compilation.run(undefined, async (compiler) => {
      const source = { ...given, included: given.included ?? readIncluded(await compiler.includeOf(given)) };
      return { source, compiled: await compiler.first(source) };
    });
    const unpacker = new Unpacker();
    return new LiveConfig(await unpacker.unpack(compiled.packed), source, compiled, unpacker);
  }

  get retired(): readonly PublicAddress[] {
    return this.compiled.retired;
  }

  /** `current`, for another thread. */
  get packed(): PackedConfig {
    return this.compiled.packed;
  }

  get warnings(): readonly string[] {
    return this.compiled.warnings;
  }

  /** A reload that was asked for, so nothing is held back. It reads the files again. */
  reload(): Promise<Reload> {
    return this.attempt(async (compiler) => ({ ...(await this.reading(compiler)), isWhole: true }));
  }

  /** Takes these parts of a source in place of its own, and reads nothing. */
  follow(changes: Partial<ConfigSource>): Promise<Reload> {
    return this.attempt(async () => ({ source: { ...this.source, ...changes }, isWhole: true }));
  }

  /** Reloads whenever a file changes. A file that may be half written is held back if it protects less. */
  watch(onReload: (outcome: Reload) => void): void {
    let isWaiting = false;
    const onChange = async (): Promise<void> => {
      // A reload that waits for its turn has read nothing yet, and will take this change along.
      if (isWaiting) return;
      isWaiting = true;
      const outcome = await this.attempt((compiler) => {
        isWaiting = false;
        return this.reading(compiler);
      });
      onReload(outcome);
    };
    this.file?.watch(this.source.text, onChange);
    this.included.watch(this.current, onChange);
  }

  private attempt(read: (compiler: Compilation) => Promise<Reading>): Promise<Reload> {
    return this.inTurn(() => this.take(read)).catch((error) => ({ result: "failed", message: messageOf(error) }));
  }

  private async reading(compiler: Compilation): Promise<Reading> {
    // The folder's pending events say whether a file was written in place.
    await setImmediate();
    const { text, isWhole } = this.read();
    const isSameText = text === this.source.text;
    const patterns = isSameText ? this.current.include : await compiler.includeOf({ ...this.source, text });
    const included = await this.included.read(patterns);
    const running = new Map(this.current.included.map(({ file, text }) => [file, text]));
    const changed = included.filter(({ file, text }) => running.get(file) !== text);
    const onlyTeamsChanged = isSameText && (changed.length > 0 || included.length !== running.size);
    return {
      source: { ...this.source, text, included: included.map(({ file, text }) => ({ file, text })) },
      isWhole: (isWhole || onlyTeamsChanged) && changed.every((each) => each.isWhole),
    };
  }

  private async take(read: (compiler: Compilation) => Promise<Reading>): Promise<Reload> {
    const running = this.compiled;
    const { proposal, verdict } = await Compilation.run(running, async (compiler) => {
      const reading = await read(compiler);
      const beforeWrite = continues(reading.source, this.source) ? this.beforeWrite : undefined;
      const proposal = { ...reading, running, beforeWrite };
      return { proposal, verdict: await compiler.judge(proposal) };
    });
    if (!("next" in verdict)) return verdict.outcome;
    this.current = await this.unpacker.unpack(verdict.next.packed);
    this.compiled = verdict.next;
    this.source = proposal.source;
    this.beforeWrite = proposal.isWhole ? undefined : (proposal.beforeWrite ?? running.packed);
    return verdict.outcome;
  }

  private read(): FileText {
    if (!this.file) return { text: this.source.text, isWhole: true };
    const reading = this.file.read();
    // An empty config is valid, and accepts any name. But on a reload it is far likelier a write in progress.
    if (/^[ \t]*[^#\s]/m.test(reading.text)) return reading;
    throw new InputError(`${this.file.path}: the file is empty; write {} to mean the defaults`);
  }
}
