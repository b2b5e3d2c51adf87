import { watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Config, PART_KEYS } from "./config.js";
import { type ConfigSource, parseSource } from "./load.js";
import { InputError, messageOf, readText } from "./yaml-file.js";

/** Settings that listeners were built with. */
const FIXED_AT_START = ["listen", "admin", "tls", "maxBodyBytes", "store"] as const;

const POLL_MS = 500;
/** Lets a writer that does not rename finish its file. */
const SETTLE_MS = 100;

export type Reload =
  | { readonly result: "applied"; readonly config: Config; readonly needRestart: readonly string[] }
  | { readonly result: "failed"; readonly message: string };

/** What of `running` must outlast `next`, by the key that needs a restart. */
function fixedSettings(running: Config, next: Config): Map<string, Partial<Config>> {
  const fixed = new Map<string, Partial<Config>>();
  for (const key of FIXED_AT_START) {
    if (!isDeepStrictEqual(next[key], running[key])) fixed.set(key, { [key]: running[key] });
  }
  for (const key of PART_KEYS) {
    const [was, now] = [running[key], next[key]];
    if (Boolean(was) !== Boolean(now)) fixed.set(key, { [key]: was });
    else if (!isDeepStrictEqual(now?.listen, was?.listen)) {
      fixed.set(`${key}.listen`, Object.fromEntries([[key, { ...now, listen: was?.listen }]]));
    }
  }
  return fixed;
}

/** The config in force. A reload swaps it whole, or not at all. */
export class LiveConfig {
  current: Config;

  constructor(public source: ConfigSource) {
    this.current = parseSource(source);
  }

  /** Reads the file again, unless it is given the text. */
  reload(text?: string): Reload {
    try {
      const source = { ...this.source, text: text ?? this.read() };
      const next = parseSource(source);
      const fixed = fixedSettings(this.current, next);
      // The rest of such a file may count on a protection that is not running, or drop one that is.
      const [key] = ["gate", "approvals", ...(next.gate ? ["store"] : [])].filter((each) => fixed.has(each));
      if (key) return { result: "failed", message: `the change to ${key} needs a restart` };
      this.current = Object.assign({}, next, ...fixed.values());
      this.source = source;
      return { result: "applied", config: this.current, needRestart: [...fixed.keys()] };
    } catch (error) {
      return { result: "failed", message: messageOf(error) };
    }
  }

  /** Polls the path rather than watching an inode, so it follows a swapped symlink. */
  watch(onChange: () => void): void {
    const { file } = this.source;
    if (file === undefined) return;
    watchFile(file, { interval: POLL_MS, persistent: false }, () => setTimeout(onChange, SETTLE_MS).unref());
  }

  private read(): string {
    const { file } = this.source;
    if (file === undefined) return this.source.text;
    const text = readText(file);
    // An empty config is valid and opens every name set, but on a reload it is far likelier a write in progress.
    if (!/^[ \t]*[^#\s]/m.test(text)) throw new InputError(`${file}: the file is empty; write {} to mean the defaults`);
    return text;
  }
}
