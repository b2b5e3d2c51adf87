// Which entries of the teams' files are in force. A file that cannot be taken keeps its last good entries, as far as the
// base config still allows them, and holds up no other file.
import { byRuleName, withdrawn } from "../../access/withdrawn.js";
import { messageOf } from "../../base/errors.js";
import { memoized } from "../../base/memo.js";
import { type Config, fullName, type IncludedFile } from "../../config/config.js";
import { type ConfigSource, joined } from "../../config/load.js";
import type { Base } from "../../config/resolve.js";
import { Admission } from "../../config/teams/admission.js";
import type { TeamEntry } from "../../config/teams/entry.js";
import { entriesIn, entriesInForce, entriesInValue, examineEntries } from "../../config/teams/files.js";
import { installationAt } from "../../wiring/kubernetes/installation.js";
import { RENDERERS } from "../../wiring/kubernetes/platforms.js";
import { heldBack, type Setback } from "./outcomes.js";
import type { Reader } from "./protections.js";
import { nextVersion } from "./versions.js";
import type { Reading } from "./watcher.js";

interface Selection {
  readonly included: readonly IncludedFile[];
  readonly setbacks: readonly Setback[];
}

/** By file. */
type Versions = ReadonlyMap<string, IncludedFile>;

interface Admitted {
  readonly versions: Versions;
  readonly problems: ReadonlyMap<string, string>;
}

const failed = (message: string): Setback => ({ result: "failed", of: "team", message });

/** Under `registration` the controller wires every name at once, so one that the platform cannot express would stop it. */
function unwirable(config: Config): string | undefined {
  const { registration } = config;
  try {
    if (registration)
      RENDERERS[registration.platform](config, installationAt(config, registration, [registration.waybill]));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** For one base config. */
export class TeamFiles {
  /** Nothing is added to it, so it judges an entry against the base alone. */
  private readonly lone = memoized(() => this.newAdmission());
  private readonly entriesOf = memoized(entriesIn, ({ file, text }: IncludedFile) => `${file}\0${text}`);

  constructor(private readonly base: Base) {}

  /** With nothing to fall back on, a file gives those of its entries that fit. The first reload reports the rest. */
  first(readings: readonly Reading[]): IncludedFile[] {
    const parsed = readings.flatMap((reading) => {
      if ("problem" in reading) return [];
      try {
        this.entriesOf(reading);
        return [{ file: reading.file, text: reading.text }];
      } catch {
        return [];
      }
    });
    return this.stillAllowed(parsed);
  }

  next(inForce: readonly IncludedFile[], readings: readonly Reading[]): Selection {
    const running = new Map(inForce.map((each) => [each.file, each]));
    const kept = new Map<string, IncludedFile>();
    const changed = new Map<string, IncludedFile>();
    const setbacks = new Map<string, Setback>();
    for (const reading of readings) {
      const { file } = reading;
      const last = running.get(file);
      if (last) kept.set(file, last);
      try {
        const { version, lost } = this.judge(last, reading);
        (version.text === last?.text || lost.length > 0 ? kept : changed).set(file, version);
        if (lost.length > 0) setbacks.set(file, heldBack(file, lost));
      } catch (error) {
        setbacks.set(file, failed(messageOf(error)));
      }
    }
    const { versions, problems } = this.settle(kept, changed);
    for (const [file, problem] of problems) if (!setbacks.has(file)) setbacks.set(file, failed(problem));
    return { included: readings.flatMap(({ file }) => versions.get(file) ?? []), setbacks: [...setbacks.values()] };
  }

  /** What this base leaves of files that are in force under another. */
  stillAllowed(inForce: readonly IncludedFile[]): IncludedFile[] {
    return [...this.admit(inForce).versions.values()];
  }

  /** For a source whose files have been selected under this base. */
  config(source: ConfigSource): Config {
    const { included = [] } = source;
    const config = joined(this.base, source, (admission) => {
      for (const file of included) for (const entry of this.inForce(file)) admission.add(entry);
    });
    return included.filter(({ held = [] }) => held.length > 0).reduce((all, file) => this.narrowed(all, file), config);
  }

  /** Throws if the text is of no use whatever the other teams write. */
  private judge(last: IncludedFile | undefined, reading: Reading): { version: IncludedFile; lost: readonly string[] } {
    if ("problem" in reading) throw new Error(reading.problem);
    const { file, text } = reading;
    const { problem } = text === last?.text ? {} : examineEntries(this.lone(null), reading, this.entriesOf(reading));
    if (problem) throw new Error(problem);
    const { version, lost } = nextVersion(this.readerOf(file), last, reading);
    return { version: { ...(version.text === last?.text && last), file, ...version }, lost };
  }

  /** Takes as many of the `changed` files as fit. None of them gets what a file in force has, and still wants. */
  private settle(kept: Versions, changed: Versions): Admitted {
    const attempt = (files: readonly IncludedFile[]): Admitted => {
      const names = new Set(files.map(({ file }) => file));
      return this.admit([...[...kept.values()].filter(({ file }) => !names.has(file)), ...files]);
    };
    const refusals = new Map<IncludedFile, string>();
    let taken = [...changed.values()];
    let admitted = attempt(taken);
    while (taken.some(({ file }) => admitted.problems.has(file))) {
      for (const each of taken) if (admitted.problems.has(each.file)) refusals.set(each, "");
      taken = taken.filter((each) => !refusals.has(each));
      admitted = attempt(taken);
    }
    // A file may have lost only to another that was refused in turn.
    for (const each of refusals.keys()) {
      const withIt = attempt([...taken, each]);
      const problem = withIt.problems.get(each.file);
      if (problem) {
        refusals.set(each, problem);
        continue;
      }
      refusals.delete(each);
      taken.push(each);
      admitted = withIt;
    }
    const refused = Array.from(refusals, ([{ file }, problem]) => [file, problem] as const);
    return { versions: admitted.versions, problems: new Map([...admitted.problems, ...refused]) };
  }

  /** Admits each entry that fits. Those that were left out before come last, so that they displace none. */
  private admit(files: readonly IncludedFile[]): Admitted {
    const versions = new Map<string, IncludedFile>();
    const problems = new Map<string, string>();
    if (files.length === 0) return { versions, problems };
    const admission = this.newAdmission();
    const admitSome = (version: IncludedFile, entries: readonly TeamEntry[]): void => {
      const { file } = version;
      const { refused, problem } = examineEntries(admission, version, entries, (entry) => admission.add(entry));
      versions.set(file, { ...version, without: [...(versions.get(file)?.without ?? []), ...refused.map(fullName)] });
      if (problem) problems.set(file, [problems.get(file) ?? [], problem].flat().join("\n"));
    };
    for (const file of files) admitSome(file, this.inForce(file));
    for (const file of files) {
      const tried = new Set(this.inForce(file));
      admitSome(
        file,
        this.entriesOf(file).filter((entry) => !tried.has(entry)),
      );
    }
    return { versions, problems };
  }

  /** What the base config itself gets wrong is no team's fault. */
  private newAdmission(): Admission {
    return new Admission(this.base, unwirable(this.base.config) ? undefined : unwirable);
  }

  private inForce(file: IncludedFile): TeamEntry[] {
    return entriesInForce(file, this.entriesOf(file));
  }

  private alone(entries: readonly TeamEntry[]): Config {
    return this.lone(null).alone(entries).config;
  }

  private readerOf(file: string): Reader {
    return {
      ofText: (text) => this.alone(this.entriesOf({ file, text })),
      ofValue: (value) => {
        const entries = entriesInValue(file, value);
        return entries && this.alone(entries);
      },
    };
  }

  /** `config` without the grants that the file's held texts take away. */
  private narrowed(config: Config, version: IncludedFile): Config {
    const own = this.alone(this.inForce(version));
    const { access = [] } = (version.held ?? []).map(this.readerOf(version.file).ofText).reduce(withdrawn, own);
    const replaced = new Set(own.access?.map(({ name }) => name));
    const others = config.access?.filter(({ name }) => !replaced.has(name)) ?? [];
    return { ...config, access: [...others, ...access].sort(byRuleName) };
  }
}
