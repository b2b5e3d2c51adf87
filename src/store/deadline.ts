import { StoreError } from "./engine.js";

/** Rejects with `problem` if `work` takes longer than `limitMs`. The work itself goes on. */
export function withDeadline<Result>(work: Promise<Result>, limitMs: number, problem: string): Promise<Result> {
  return new Promise((resolve, reject) => {
    // After a busy turn of the event loop, timers run before an answer that has already arrived is read.
    const timer = setTimeout(() => setImmediate(() => reject(new StoreError(problem))), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
