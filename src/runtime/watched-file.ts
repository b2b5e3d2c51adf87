import {
  closeSync,
  constants,
  type FSWatcher,
  fstatSync,
  openSync,
  realpathSync,
  statSync,
  watch,
  watchFile,
} from "node:fs";
import { basename, dirname } from "node:path";
import { cannotRead, readText } from "../base/read-text.js";

const POLL_MS = 500;
/** Lets a writer that does not rename finish its file. */
const SETTLE_MS = 100;

export interface FileText {
  readonly text: string;
  /** The file came by a rename or a symlink swap since the last reading, so its writer had finished. */
  readonly isWhole: boolean;
}

interface Opened {
  readonly descriptor: number;
  readonly inode: string;
  /** False after a change of mode or owner, which a folder's events do not tell from a write. */
  readonly lastChangeWasWrite: boolean;
}

/** A file that says, with its text, whether that text can be a write in progress. */
export class WatchedFile {
  /** The file that was read last. While it is open, no new file can be given its inode. */
  private last: Opened | undefined;
  private folderWatcher: FSWatcher | undefined;
  private watchedPath: string | undefined;
  /** A new inode is not enough: a file can be created, or renamed, and then written between two readings. */
  private changedSinceArrival = false;

  constructor(readonly path: string) {}

  /** Polls the path rather than watching an inode, so it follows a swapped symlink. */
  watch(knownText: string, onChange: () => void): void {
    this.open();
    this.noteWrites();
    // An immediate runs after the folder's pending events have been delivered.
    const settle = (): void => void setTimeout(() => setImmediate(onChange), SETTLE_MS).unref();
    watchFile(this.path, { interval: POLL_MS, persistent: false }, settle);
    // The poll sees only later changes, and the process may have started on half a file.
    setTimeout(() => this.differsFrom(knownText) && settle(), SETTLE_MS).unref();
  }

  read(): FileText {
    const before = this.last?.inode;
    const { descriptor, inode, lastChangeWasWrite } = this.open();
    if (this.watchedPath !== undefined) this.noteWrites();
    const isNewFile = before !== undefined && inode !== before;
    const isWhole = isNewFile && !(this.changedSinceArrival && lastChangeWasWrite);
    this.changedSinceArrival = false;
    return { text: readText(this.path, descriptor), isWhole };
  }

  private differsFrom(text: string): boolean {
    try {
      // A pipe gives its text only once.
      return statSync(this.path).isFile() && readText(this.path) !== text;
    } catch {
      return true;
    }
  }

  private open(): Opened {
    try {
      // Opening a named pipe would otherwise wait for a writer.
      const descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
      const { dev, ino, mtimeNs, ctimeNs } = fstatSync(descriptor, { bigint: true });
      if (this.last) closeSync(this.last.descriptor);
      this.last = { descriptor, inode: `${dev}:${ino}`, lastChangeWasWrite: mtimeNs === ctimeNs };
      return this.last;
    } catch (error) {
      throw cannotRead(this.path, error);
    }
  }

  /** Follows the events of the name that the path leads to. */
  private noteWrites(): void {
    try {
      const real = realpathSync(this.path);
      if (real !== this.watchedPath) this.changedSinceArrival = false;
      this.watchedPath = real;
      const watcher = watch(dirname(real), { persistent: false }, (event, name) => {
        if (name === basename(real)) this.changedSinceArrival = event === "change";
      });
      this.folderWatcher?.close();
      this.folderWatcher = watcher.on("error", () => {});
    } catch {
      // The folder cannot be listed, or the system is out of watches. The inode still tells the usual cases apart.
    }
  }
}
