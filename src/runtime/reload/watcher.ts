// Notices that a file has changed, and keeps its text. Each is read on its own, so one that is being written
// delays no other.
import { lstatSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../../base/errors.js";
import { forEachPaced } from "../../base/paced.js";
import { cannotRead, readText } from "../../base/read-text.js";
import { filesMatching, matcherFor } from "../../config/teams/files.js";
import { Arrivals, realPathOf, type Sighting, sightingOf } from "./arrivals.js";

/** Polling follows a swapped symlink, which a watch on an inode would not. */
const POLL_MS = 250;
/** How long a file that is written in place must stay as it is before it is read. */
const STILL_MS = 1000;
/** A file that goes on changing for this long is reported, since a revocation may be waiting in it. */
const RESTLESS_MS = 3000;

export interface FileText {
  readonly file: string;
  readonly text: string;
  /** This text cannot be a write in progress: it came by a rename or a symlink swap, or somebody vouched for it. */
  readonly isWhole: boolean;
}

interface Unreadable {
  readonly file: string;
  readonly problem: string;
  readonly isGone?: boolean;
}

export type Reading = FileText | Unreadable;

/** Which files are read: those that are `new` to us, also those that have `changed`, or all, as `asked` for. */
type Occasion = "new" | "changed" | "asked";

interface Watched {
  realPath: string;
  seen: Sighting;
  seenSince: number;
  /** Since when it has had a change that is not read. It is infinite once that has been reported. */
  unreadSince?: number | undefined;
  last?: { readonly sighting: Sighting | undefined; readonly reading: Reading };
}

function readingOf(file: string, isWhole: boolean, before: Reading | undefined, read: typeof readText): Reading {
  let isGone = false;
  try {
    isGone = !lstatSync(file, { throwIfNoEntry: false });
    // A pipe would keep this thread waiting for its writer.
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw cannotRead(file, "not a regular file");
    const text = read(file);
    if (!before || !("text" in before) || before.text !== text) return { file, text, isWhole };
    // Keeping the old string lets the new one die young.
    return { ...before, isWhole: isWhole || before.isWhole };
  } catch (error) {
    return { file, problem: messageOf(error), isGone };
  }
}

function isStill({ seen, seenSince }: Watched): boolean {
  return performance.now() - seenSince >= STILL_MS || Date.now() - seen.writtenAt >= STILL_MS;
}

/** Gives the file a reading that says so, once. */
function reportIfRestless(path: string, file: Watched): boolean {
  file.unreadSince ??= performance.now();
  if (performance.now() - file.unreadSince < RESTLESS_MS) return false;
  file.unreadSince = Number.POSITIVE_INFINITY;
  const problem = `${path}: it goes on changing, and is read once it is still for a second; replace it by rename, or send SIGHUP`;
  file.last = { sighting: file.last?.sighting, reading: { file: path, problem } };
  return true;
}

export class Watcher {
  private readonly files = new Map<string, Watched>();
  private readonly inTurn = pLimit(1);
  private patterns: readonly string[] = [];
  private isWanted: (realPath: string) => boolean = () => false;
  private readonly arrivals: Arrivals | undefined;

  /** With `cutsShow`, a file that is cut short is invalid. It is then read at once, however it was written. */
  constructor(
    private readonly textOf: typeof readText = readText,
    { cutsShow = false } = {},
  ) {
    this.arrivals = cutsShow ? undefined : new Arrivals((realPath) => this.isWanted(realPath));
  }

  /** The last reading of each file. With `isAsked`, they are all read now, and count as whole. */
  async read(paths: readonly string[], isAsked: boolean): Promise<Reading[]> {
    await this.refresh(paths, isAsked ? "asked" : "new");
    return paths.flatMap((path) => this.files.get(path)?.last?.reading ?? []);
  }

  /** The same for the files that the patterns match. One that an editor has moved away for a moment is still among them. */
  async readMatching(patterns: readonly string[], isAsked: boolean): Promise<Reading[]> {
    const matchers = patterns.map(matcherFor);
    const known = [...this.files.keys()].filter((path) => matchers.some((matches) => matches(path)));
    const { listed, unlisted } = listingOf(patterns);
    const readings = await this.read([...new Set([...listed, ...known])], isAsked);
    return [...readings.filter((each) => "text" in each || !each.isGone), ...unlisted];
  }

  /** From here on, follows these files and those that the patterns match, and no others. */
  follow(paths: readonly string[], patterns: readonly string[]): void {
    const kept = new Set(paths);
    const matchers = patterns.map(matcherFor);
    for (const [path, { last }] of this.files) {
      const isGone = last && "problem" in last.reading && last.reading.isGone;
      if (!kept.has(path) && (isGone || !matchers.some((matches) => matches(path)))) this.files.delete(path);
    }
    this.patterns = patterns;
    this.listen();
  }

  /** Calls `onChange` whenever a file has a new reading. */
  async watch(onChange: () => void): Promise<never> {
    for (;;) {
      await setTimeout(POLL_MS, undefined, { ref: false });
      if (await this.poll()) onChange();
    }
  }

  /** Reads the files that have changed, and resolves to whether there were any. */
  poll(): Promise<boolean> {
    return this.refresh([...new Set([...this.files.keys(), ...listingOf(this.patterns).listed])], "changed");
  }

  /** Resolves to whether any file was read. */
  private refresh(paths: readonly string[], occasion: Occasion): Promise<boolean> {
    return this.inTurn(async () => {
      const due: [string, Watched][] = [];
      await forEachPaced(paths, (path) => {
        if (occasion === "new" && this.files.has(path)) return;
        const file = this.look(path);
        const isUnread = file.unreadSince !== undefined || file.seen.state !== file.last?.sighting?.state;
        if (occasion === "asked" || isUnread) due.push([path, file]);
      });
      if (due.length === 0) return false;
      this.listen();
      // The events of all that was seen are delivered between two turns of the loop.
      await setImmediate();
      await setImmediate();
      let hasRead = false;
      await forEachPaced(due, ([path, file]) => {
        hasRead = this.take(path, file, occasion) || hasRead;
      });
      return hasRead;
    });
  }

  private look(path: string): Watched {
    const seen = sightingOf(path);
    const known = this.files.get(path);
    if (known?.seen.state === seen.state) return known;
    const file = { ...known, realPath: realPathOf(path), seen, seenSince: performance.now() };
    this.files.set(path, file);
    return file;
  }

  private take(path: string, file: Watched, occasion: Occasion): boolean {
    const { realPath, seen, last } = file;
    const hasArrived = occasion === "changed" && (this.arrivals?.hasArrived(realPath, last?.sighting, seen) ?? true);
    if (occasion === "changed" && !hasArrived && !isStill(file)) return reportIfRestless(path, file);
    const reading = readingOf(path, hasArrived || occasion === "asked", last?.reading, this.textOf);
    if (occasion === "changed" && sightingOf(path).state !== seen.state) return reportIfRestless(path, file);
    file.last = { sighting: seen, reading };
    file.unreadSince = undefined;
    this.arrivals?.forget(realPath);
    return true;
  }

  private listen(): void {
    const paths = new Set(Array.from(this.files.values(), ({ realPath }) => realPath));
    const patterns = this.patterns.map((pattern) => join(realPathOf(dirname(pattern)), basename(pattern)));
    const matchers = patterns.map(matcherFor);
    this.isWanted = (path) => paths.has(path) || matchers.some((matches) => matches(path));
    this.arrivals?.listenAround([...paths, ...patterns]);
  }
}

function listingOf(patterns: readonly string[]): { listed: string[]; unlisted: Unreadable[] } {
  const unlisted: Unreadable[] = [];
  const listed = patterns.flatMap((pattern) => {
    try {
      return filesMatching([pattern]);
    } catch (error) {
      unlisted.push({ file: dirname(pattern), problem: messageOf(error) });
      return [];
    }
  });
  return { listed, unlisted };
}
