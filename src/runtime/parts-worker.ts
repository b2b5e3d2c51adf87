// The thread that runs the opt-in parts of `waybill serve`. Each is imported only if its key is in the config.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import type { Logger } from "pino";
import { Registry } from "prom-client";
import { type Address, formatAddress } from "../base/address.js";
import { InputError } from "../base/errors.js";
import { enabledParts, type PartKey } from "../config/config.js";
import type { ConfigSource } from "../config/load.js";
import type { Page, Pages } from "../telemetry/admin.js";
import { createLog } from "../telemetry/log.js";
import { addRuntimeMetrics } from "../telemetry/runtime.js";
import { LiveConfig } from "./live-config.js";

/** A part that is listening. */
interface Part {
  /** With the port that was given out. */
  readonly address: Address;
  /** Added to the admin server. */
  readonly pages?: Pages;
  /** A new config is in force. Never throws. */
  reload(): void;
  /** The process will stop soon; requests still arrive. */
  drain(): void;
  /** Stops listening, and waits this long for open requests. */
  close(timeoutMs: number): Promise<void>;
}

interface PartModule {
  start(live: LiveConfig, registry: Registry, log: Logger): Promise<Part>;
}

const PARTS: Readonly<Record<PartKey, () => Promise<PartModule>>> = {
  discovery: () => import("../discovery/part.js"),
  gate: () => import("../gate/part.js"),
  approvals: () => import("../approvals/part.js"),
};

export interface WorkerSettings extends ConfigSource {
  readonly logLevel: string;
}

/** An error loses its class between threads, so an `InputError` comes as a `problem`. */
type Started = { readonly addresses: Record<string, string>; readonly paths: string[] } | { readonly problem: string };

/** What this thread may ask of the main one, which alone writes the log, so that lines never mix. */
export interface MainCalls {
  writeLog(line: string): void;
}

const { logLevel, ...source } = workerData as WorkerSettings;
const live = new LiveConfig(source);
const log = createLog(logLevel, { write: (line) => void main.writeLog.asEvent(line) });
const registry = new Registry();
addRuntimeMetrics(registry, "waybill_parts_");
// The main thread reports on the process.
for (const { name } of registry.getMetricsAsArray()) if (!name.includes("_nodejs_")) registry.removeSingleMetric(name);
const parts: Part[] = [];
const pages = (): Pages => Object.assign({}, ...parts.map((part) => part.pages));

async function startAll(): Promise<Started> {
  const addresses: Record<string, string> = {};
  try {
    for (const key of enabledParts(live.current)) {
      const part = await (await PARTS[key]()).start(live, registry, log.child({ part: key }));
      parts.push(part);
      addresses[key] = formatAddress(part.address);
    }
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
  return { addresses, paths: Object.keys(pages()) };
}

const started = startAll();

const calls = {
  started: (): Promise<Started> => started,
  /** The file may have changed again, so this thread follows the texts that the label stage took. */
  async reload(text: string): Promise<void> {
    // A part that is half started would miss the change.
    await started;
    const outcome = live.reload(text);
    if (outcome.result === "failed") throw new Error(`the parts cannot follow the label stage: ${outcome.message}`);
    for (const part of parts) part.reload();
  },
  ping(): void {},
  page: async (path: string): Promise<Page> => (pages()[path] as Pages[string])(),
  metrics: (): Promise<string> => registry.metrics(),
  drain(): void {
    for (const part of parts) part.drain();
  },
  async close(timeoutMs: number): Promise<void> {
    await Promise.all(parts.map((part) => part.close(timeoutMs)));
  },
};

export type WorkerCalls = typeof calls;

const port = parentPort as MessagePort;
const main = createBirpc<MainCalls, WorkerCalls>(calls, {
  post: (message) => port.postMessage(message),
  on: (listener) => port.on("message", listener),
});
