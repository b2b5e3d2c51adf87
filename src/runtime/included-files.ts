// Follows the files of `include`, and tells a file that arrived whole from one that may still be written.
import { type FSWatcher, statSync, watch } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../base/errors.js";
import { forEachPaced } from "../base/paced.js";
import { readText } from "../base/read-text.js";
import type { Config, IncludedFile } from "../config/config.js";
import { filesMatching, readIncluded } from "../config/teams/files.js";

const POLL_MS = 500;

export interface IncludedText extends IncludedFile {
  /** This text came by a rename or a symlink swap, so its writer had finished. */
  readonly isWhole: boolean;
}

const inodeOf = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.ino;

export class IncludedFiles {
  private patterns: readonly string[] = [];
  private last = new Map<string, IncludedText & { readonly inode: number | undefined }>();
  private readonly watchers = new Map<string, FSWatcher>();
  /** A new inode is not enough: a file can be created, and then written. */
  private readonly writtenInPlace = new Set<string>();

  async read(patterns: readonly string[]): Promise<IncludedText[]> {
    this.patterns = patterns;
    const files: typeof this.last = new Map();
    await forEachPaced(filesMatching(patterns), (file) => {
      const text = readText(file);
      const before = this.last.get(file);
      const inode = inodeOf(file);
      const hasArrived = inode !== before?.inode && !this.writtenInPlace.has(file);
      const isSame = before?.text === text;
      // Keeping the old string lets the new one die young.
      files.set(file, {
        file,
        text: isSame ? before.text : text,
        inode,
        isWhole: hasArrived || (isSame && before.isWhole),
      });
    });
    this.last = files;
    return [...files.values()];
  }

  /** Polls, so that it follows a swapped symlink. Calls `onChange` once the files have been still for one round. */
  watch({ include, included }: Config, onChange: () => void): void {
    this.patterns = include;
    this.last = new Map(included.map((each) => [each.file, { ...each, inode: inodeOf(each.file), isWhole: true }]));
    let seen = this.look();
    // The files may have changed since the process read them.
    let isPending = this.differsFromLast();
    const poll = (): void => {
      const now = this.look();
      if (now === seen && isPending) onChange();
      isPending = now !== seen;
      seen = now;
    };
    setInterval(poll, POLL_MS).unref();
  }

  private differsFromLast(): boolean {
    const textOf = (files: Iterable<IncludedFile>): string => JSON.stringify([...files], ["file", "text"]);
    try {
      return textOf(readIncluded(this.patterns)) !== textOf(this.last.values());
    } catch {
      return true;
    }
  }

  /** Text that changes whenever a file does. */
  private look(): string {
    try {
      for (const pattern of this.patterns) this.noteWrites(dirname(pattern));
      const stats = filesMatching(this.patterns).map((file) => ({ file, ...statSync(file) }));
      return JSON.stringify(stats, ["file", "ino", "size", "mtimeMs"]);
    } catch (error) {
      return messageOf(error);
    }
  }

  private noteWrites(folder: string): void {
    if (this.watchers.has(folder) || inodeOf(folder) === undefined) return;
    const watcher = watch(folder, { persistent: false }, (event, name) => {
      const file = join(folder, name ?? "");
      if (event === "change") this.writtenInPlace.add(file);
      else this.writtenInPlace.delete(file);
    });
    this.watchers.set(
      folder,
      watcher.on("error", () => this.watchers.delete(folder)),
    );
  }
}
