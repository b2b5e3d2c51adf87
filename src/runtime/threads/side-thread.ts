// A thread that parses one large config or lock, and then ends. No request waits for it, and its garbage goes with it.
import { Worker } from "node:worker_threads";
import type { BirpcReturn } from "birpc";
import { connectThread } from "../../base/threads.js";
import { tightenHeapUntil } from "../heap.js";
import type { SideCalls } from "./side-worker.js";

/** Most of what a parse makes lives on, so a larger young generation would only add to the peak. */
const YOUNG_MB = 24;

export class SideThread {
  /** They reject if the thread dies. */
  readonly calls: BirpcReturn<SideCalls, object>;
  private readonly worker = new Worker(new URL("./side-worker.js", import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
  });

  constructor() {
    this.calls = connectThread<SideCalls>(this.worker, {});
    this.worker.on("error", (error) => this.calls.$close(error));
    void tightenHeapUntil(new Promise((resolve) => this.worker.on("exit", resolve)));
  }

  async end(): Promise<void> {
    await this.worker.terminate();
  }
}
