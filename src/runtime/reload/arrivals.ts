// Tells a file that came by a rename or a symlink swap, whose writer had finished, from one that is written in place.
import { type BigIntStats, type FSWatcher, realpathSync, statSync, watch } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** Which file a path leads to, and in what state. */
export interface Sighting {
  readonly inode: string | undefined;
  /** It changes whenever the file does. */
  readonly state: string;
  /** False after a change of mode or owner, which a folder's events do not tell from a write. */
  readonly lastChangeWasWrite: boolean;
  readonly writtenAt: number;
}

function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function sightingOf(path: string): Sighting {
  const stats = statOf(path);
  if (!stats) return { inode: undefined, state: "absent", lastChangeWasWrite: false, writtenAt: Infinity };
  const { dev, ino, size, mtimeNs, ctimeNs, mtimeMs } = stats;
  return {
    inode: `${dev}:${ino}`,
    state: [dev, ino, size, mtimeNs, ctimeNs].join(),
    lastChangeWasWrite: mtimeNs === ctimeNs,
    writtenAt: Number(mtimeMs),
  };
}

/** The path whose folder gets the file's events. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** An inode is not enough: a file can be created and then written, and two renames can bring the first inode back. */
export class Arrivals {
  private readonly watchers = new Map<string, { readonly inode: string | undefined; readonly watcher: FSWatcher }>();
  /** By real path, what has happened since the file was read. */
  private readonly events = new Map<string, { readonly wasRenamed: boolean; readonly wasWritten: boolean }>();

  /** `isWanted` keeps the events of a busy folder's other files out of memory. */
  constructor(private readonly isWanted: (realPath: string) => boolean) {}

  hasArrived(realPath: string, before: Sighting | undefined, now: Sighting): boolean {
    const { wasRenamed = false, wasWritten = false } = this.events.get(realPath) ?? {};
    const isNewFile = now.inode !== undefined && (wasRenamed || now.inode !== before?.inode);
    return isNewFile && !(wasWritten && now.lastChangeWasWrite);
  }

  forget(realPath: string): void {
    this.events.delete(realPath);
  }

  /** Takes the events of the folders that hold these paths, and of no others. */
  listenAround(realPaths: Iterable<string>): void {
    const folders = new Set(Array.from(realPaths, (path) => dirname(path)));
    for (const [folder, { inode, watcher }] of this.watchers) {
      if (folders.has(folder) && sightingOf(folder).inode === inode) continue;
      watcher.close();
      this.watchers.delete(folder);
    }
    for (const folder of folders) if (!this.watchers.has(folder)) this.listenTo(folder);
  }

  private listenTo(folder: string): void {
    try {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        const path = join(folder, name ?? "");
        if (!this.isWanted(path)) return;
        const wasWritten = event === "change";
        this.events.set(path, { wasRenamed: !wasWritten || Boolean(this.events.get(path)?.wasRenamed), wasWritten });
      });
      watcher.on("error", () => this.watchers.delete(folder));
      this.watchers.set(folder, { inode: sightingOf(folder).inode, watcher });
    } catch {
      // The folder cannot be listed, or the system is out of watches. The inode still tells the usual cases apart.
    }
  }
}
