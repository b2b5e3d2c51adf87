// The opt-in parts read payloads, sign cards and wait for the store. In a thread of their own, that delays no label.
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import type { DestinationStream } from "pino";
import { InputError } from "../base/errors.js";
import type { Pages } from "../telemetry/admin.js";
import type { MainCalls, WorkerCalls, WorkerSettings } from "./parts-worker.js";

const METRICS_WAIT_MS = 2000;
/** After the last call has ended, for writes to the store. Each has a time limit well below this. */
const LAST_WRITES_MS = 10_000;

interface Listening {
  /** By the key of each part. */
  readonly addresses: Readonly<Record<string, string>>;
  readonly pages: Pages;
}

/** The main thread's hold on them. If they are stuck, the label stage still reports, and the process still stops. */
export class Parts {
  private readonly thread: BirpcReturn<WorkerCalls, MainCalls>;

  /** An exception that nothing in the thread catches ends the process, as one on the main thread does. */
  constructor(workerData: WorkerSettings, logFile: DestinationStream) {
    const worker = new Worker(new URL("./parts-worker.js", import.meta.url), { workerData });
    this.thread = createBirpc<WorkerCalls, MainCalls>(
      { writeLog: (line) => logFile.write(line) },
      { post: (message) => worker.postMessage(message), on: (listener) => worker.on("message", listener), timeout: -1 },
    );
  }

  async listening(): Promise<Listening> {
    const started = await this.thread.started();
    if ("problem" in started) throw new InputError(started.problem);
    const pages = Object.fromEntries(started.paths.map((path) => [path, () => this.thread.page(path)]));
    return { addresses: started.addresses, pages };
  }

  reload(text: string): Promise<void> {
    return this.thread.reload(text);
  }

  ping(): Promise<void> {
    return this.thread.ping();
  }

  metrics(): Promise<string> {
    return Promise.race([this.thread.metrics(), setTimeout(METRICS_WAIT_MS, "")]);
  }

  drain(): void {
    void this.thread.drain();
  }

  close(timeoutMs: number): Promise<void> {
    return Promise.race([this.thread.close(timeoutMs), setTimeout(timeoutMs + LAST_WRITES_MS)]);
  }
}
