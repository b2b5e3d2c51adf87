// Loaded ahead of `waybill serve`: at SIGUSR2, each thread collects all its garbage and logs what is left.
import { writeSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { isMainThread } from "node:worker_threads";
import { onSignalInParts } from "../../support/parts-signal.mjs";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

function weigh(thread) {
  // The buffers that one collection finds dead are not all freed until the next.
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  writeSync(1, `${JSON.stringify({ msg: "heap", thread, bytes: heapUsed + external })}\n`);
}

if (isMainThread) process.on("SIGUSR2", () => weigh("label"));
onSignalInParts(() => weigh("parts"));
