// What an opt-in part's `start` hands back to the runtime.
import type { Address } from "./address.js";
import type { Pages } from "./page.js";

/** Work that the runtime repeats until shutdown, never twice at once. */
export interface Job {
  /** The pause before each run. It is asked for each time, so it can follow a reload. */
  pauseMs(): number;
  /** Reports its own failures, and never rejects. */
  run(): Promise<void>;
}

const RETENTION_PAUSE_MS = 60_000;

/** Deletes what is older than `keepMs` gives, unless that is undefined. */
export function retentionJob(keepMs: () => number | undefined, prune: (keepMs: number) => Promise<void>): Job {
  return {
    pauseMs: () => Math.min(RETENTION_PAUSE_MS, keepMs() ?? Infinity),
    async run() {
      const kept = keepMs();
      if (kept !== undefined) await prune(kept);
    },
  };
}

/** A part that is listening. */
export interface Part {
  /** With the port that was given out. */
  readonly address: Address;
  /** Added to the admin server. */
  readonly pages?: Pages;
  readonly jobs?: readonly Job[];
  /** False while it would refuse every request. Once true, it stays so. */
  isReady?(): boolean;
  /** A new config is in force. Never throws. */
  reload?(): void;
  /** The process will stop soon; requests still arrive. */
  drain?(): void;
  /** Stops listening, and waits this long for open requests. The store is open until every part has closed. */
  close(timeoutMs: number): Promise<void>;
}
