// For modules that are loaded ahead of `waybill serve`, in each of its threads.
import { writeSync } from "node:fs";
import { isMainThread, workerData } from "node:worker_threads";

/** At SIGUSR2, which only the main thread hears, the thread of the parts logs `armed` and runs `action`. */
export function onSignalInParts(action) {
  const channel = new BroadcastChannel("SIGUSR2");
  channel.unref();
  if (isMainThread) process.on("SIGUSR2", () => channel.postMessage(null));
  if (!workerData?.logLevel) return;
  channel.onmessage = () => {
    writeSync(1, '{"msg":"armed"}\n');
    action();
  };
}
