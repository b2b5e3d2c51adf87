import { setTimeout } from "node:timers/promises";
import type { Job } from "../base/part.js";

/** Repeats `job` until `stop` is aborted. A pause does not keep the process alive. */
export async function repeat(job: Job, stop: AbortSignal): Promise<void> {
  for (;;) {
    await setTimeout(job.pauseMs(), undefined, { ref: false });
    if (stop.aborted) return;
    await job.run();
  }
}
