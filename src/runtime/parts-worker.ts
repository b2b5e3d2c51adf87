// The thread that runs the opt-in parts of `waybill serve`. The main thread's end of it is parts-thread.ts.
import { parentPort, workerData } from "node:worker_threads";
import { Registry } from "prom-client";
import type { Page } from "../base/page.js";
import { connectThread } from "../base/threads.js";
import type { ConfigSource } from "../config/load.js";
import { createLog } from "../telemetry/log.js";
import { addThreadMetrics } from "../telemetry/runtime.js";
import { LiveConfig } from "./live-config.js";
import { Parts } from "./parts.js";

export interface WorkerSettings {
  readonly source: ConfigSource;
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

const { source, logLevel }: WorkerSettings = workerData;
const live = new LiveConfig(source);
const log = createLog(logLevel, { write: (line) => void main.writeLog.asEvent(line) });
const registry = new Registry();
addThreadMetrics(registry, "waybill_parts_");
const parts = new Parts(() => live.current, registry, log);
let starting: Promise<void> | undefined;

const calls = {
  async start(): Promise<Started> {
    starting = parts.start();
    await starting;
    return { addresses: parts.addresses, paths: Object.keys(parts.pages) };
  },
  /** Takes what the label stage took, since a file may have changed again. */
  async reload(next: ConfigSource): Promise<void> {
    // A part that is half started would miss the change.
    await starting;
    const outcome = live.follow(next);
    if (outcome.result === "failed") throw new Error(`the parts cannot follow the label stage: ${outcome.message}`);
    parts.reload();
  },
  ping(): void {},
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
