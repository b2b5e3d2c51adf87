// A thread that parses one large config or lock, and then ends. No request waits for it, and its garbage goes with it.
import { Worker } from "node:worker_threads";
import type { BirpcReturn } from "birpc";
import type { SideCalls } from "./side-worker.js";

/** Its calls reject if it dies. */
type SideThread = BirpcReturn<SideCalls, object>;

/** The thread starts when `work` first asks for it. Resolves once it has ended, and has given its memory back. */
export async function withSideThread<Result>(
  work: (sideThread: () => Promise<SideThread>) => Promise<Result>,
): Promise<Result> {
  let worker: Worker | undefined;
  let started: Promise<SideThread> | undefined;
  async function start(): Promise<SideThread> {
    // The label stage starts without the RPC library.
    const { connectThread } = await import("../../base/threads.js");
    worker = new Worker(new URL("./side-worker.js", import.meta.url));
    const calls = connectThread<SideCalls>(worker, {});
    worker.on("error", (error) => calls.$close(error));
    return calls;
  }
  try {
    return await work(() => (started ??= start()));
  } finally {
    await worker?.terminate();
  }
}
