// The thread that runs the controller. The main thread's end of it is controller-thread.ts.
import { parentPort, workerData } from "node:worker_threads";
import { Registry } from "prom-client";
import { connectThread } from "../../base/threads.js";
import type { ConfigSource } from "../../config/load.js";
import type { Registered } from "../../config/teams/resources.js";
import { Controller, type Host } from "../../controller/controller.js";
import { createLog } from "../../telemetry/log.js";
import { configInForce } from "../reload/in-force.js";

export interface WorkerSettings {
  readonly source: ConfigSource;
  readonly logLevel: string;
}

export interface MainCalls {
  writeLog(line: string): void;
  /** Resolves once the label stage and the parts serve exactly these resources. */
  register(registered: readonly Registered[]): Promise<void>;
}

const settings: WorkerSettings = workerData;
const log = createLog(settings.logLevel, { write: (line) => void main.writeLog.asEvent(line) });
const registry = new Registry();
let source = settings.source;
let controller: Controller | undefined;

const host: Host = { register: (each) => main.register(each), configInForce };

const calls = {
  start(): Promise<void> {
    controller = new Controller(source, host, registry, log.child({ part: "registration" }));
    return controller.start();
  },
  reload(next: ConfigSource): void {
    source = next;
    controller?.reload(next);
  },
  metrics: (): Promise<string> => registry.metrics(),
  stop: async (): Promise<void> => controller?.stop(),
};

export type WorkerCalls = typeof calls;

const main = connectThread<MainCalls, WorkerCalls>(parentPort, calls);
