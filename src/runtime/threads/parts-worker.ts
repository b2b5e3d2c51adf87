// The thread that runs the opt-in parts of `waybill serve`. The main thread's end of it is parts-thread.ts.
import { parentPort, workerData } from "node:worker_threads";
import pLimit from "p-limit";
import { Registry } from "prom-client";
import type { Page } from "../../base/page.js";
import { connectThread } from "../../base/threads.js";
import { createLog } from "../../telemetry/log.js";
import { addThreadMetrics } from "../../telemetry/runtime.js";
import { Parts } from "../parts.js";
import { withKeySet } from "../reload/named-files.js";
import { configFromBytes } from "./config-bytes.js";

export interface WorkerSettings {
  readonly bytes: Uint8Array;
  readonly keySet: string | undefined;
  readonly logLevel: string;
}

interface Started {
  readonly addresses: Record<string, string>;
  /** Of the parts' admin pages. */
  readonly paths: string[];
}

/** What this thread may ask of the main one, which alone writes the log, so that lines never mix. */
export interface MainCalls {
  writeLog(line: string): void;
}

const { bytes, keySet, logLevel }: WorkerSettings = workerData;
const inTurn = pLimit(1);
let config = withKeySet(await configFromBytes(bytes), keySet);
const log = createLog(logLevel, { write: (line) => void main.writeLog.asEvent(line) });
const registry = new Registry();
addThreadMetrics(registry, "waybill_parts_");
const parts = new Parts(() => config, registry, log);
let starting: Promise<void> | undefined;

const calls = {
  async start(): Promise<Started> {
    starting = parts.start();
    await starting;
    return { addresses: parts.addresses, paths: Object.keys(parts.pages) };
  },
  /** Takes the very configs that the label stage took, in the same order. */
  reload: (next: Uint8Array, nextKeys: string | undefined): Promise<void> =>
    inTurn(async () => {
      // A part that is half started would miss the change.
      await starting;
      config = withKeySet(await configFromBytes(next), nextKeys);
      parts.reload();
    }),
  ping(): void {},
  isReady: (): boolean => parts.isReady,
  async page(path: string): Promise<Page> {
    const render = parts.pages[path];
    if (!render) throw new Error(`no part has the page ${path}`);
    return render();
  },
  metrics: (): Promise<string> => registry.metrics(),
  drain: (): void => parts.drain(),
  close: (timeoutMs: number): Promise<void> => parts.close(timeoutMs),
};

export type WorkerCalls = typeof calls;

const main = connectThread<MainCalls, WorkerCalls>(parentPort, calls);
