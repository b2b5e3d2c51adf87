// The opt-in parts read payloads, sign cards and wait for the store. In a thread of their own, that delays no label.
import { Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import type { DestinationStream } from "pino";
import { InputError } from "../config/yaml-file.js";
import type { Pages } from "../telemetry/admin.js";
import type { MainCalls, WorkerCalls, WorkerSettings } from "./parts-worker.js";

export type Parts = BirpcReturn<WorkerCalls, MainCalls>;

export interface Listening {
  /** By the key of each part. */
  readonly addresses: Readonly<Record<string, string>>;
  readonly pages: Pages;
}

/** An exception that nothing in the thread catches ends the process, as one on the main thread does. */
export function spawnParts(workerData: WorkerSettings, logFile: DestinationStream): Parts {
  const worker = new Worker(new URL("./parts-worker.js", import.meta.url), { workerData });
  return createBirpc<WorkerCalls, MainCalls>(
    { writeLog: (line) => logFile.write(line) },
    { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener), timeout: -1 },
  );
}

export async function untilListening(parts: Parts): Promise<Listening> {
  const started = await parts.started();
  if ("problem" in started) throw new InputError(started.problem);
  const pages = Object.fromEntries(started.paths.map((path) => [path, () => parts.page(path)]));
  return { addresses: started.addresses, pages };
}
