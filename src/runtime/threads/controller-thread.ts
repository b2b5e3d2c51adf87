// The controller compiles the whole wiring for each change in the cluster. In a thread of its own, that delays no label.
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { BirpcReturn } from "birpc";
import type { DestinationStream } from "pino";
import { connectThread } from "../../base/threads.js";
import type { ConfigSource } from "../../config/load.js";
import type { MainCalls, WorkerCalls, WorkerSettings } from "./controller-worker.js";

const WAIT_MS = 2000;

/** The main thread's end of the controller's thread. */
export class ControllerThread {
  private readonly thread: BirpcReturn<WorkerCalls, MainCalls>;

  constructor(workerData: WorkerSettings, logOutput: DestinationStream, register: MainCalls["register"]) {
    const worker = new Worker(new URL("./controller-worker.js", import.meta.url), { workerData });
    const writeLog = (line: string): void => logOutput.write(line);
    this.thread = connectThread<WorkerCalls, MainCalls>(worker, { writeLog, register });
  }

  /** Resolves once the config holds the resources of a first full list. */
  start(): Promise<void> {
    return this.thread.start();
  }

  reload(source: ConfigSource): Promise<void> {
    return this.thread.reload(source);
  }

  metrics(): Promise<string> {
    return Promise.race([this.thread.metrics(), setTimeout(WAIT_MS, "")]);
  }

  /** Lets another replica lead at once. */
  stop(): Promise<void> {
    return Promise.race([this.thread.stop(), setTimeout(WAIT_MS)]);
  }
}
