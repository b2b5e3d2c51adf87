// How long the soak runs, and the loops that last that long.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const { values } = parseArgs({ options: { minutes: { type: "string", default: "10" } } });
export const MINUTES = Number(values.minutes);
if (!(MINUTES >= 1)) throw new Error("--minutes takes a number of at least 1, so that each disruption has time");

const LAST_CALLS_MS = 60_000;
let start;
let isOver = false;

/** Waits until this share of the run has passed. */
export const reach = (share) => sleep(Math.max(0, start + share * MINUTES * 60_000 - Date.now()));
export const hasTimeLeft = () => Date.now() < start + MINUTES * 60_000;
export const secondsRun = () => Math.round((Date.now() - start) / 1000);

export async function repeat(pauseMs, step) {
  for (let turn = 0; !isOver; turn++) {
    await step(turn);
    await sleep(pauseMs);
  }
}

/** `count` loops side by side. Each step gets its turn and the number of its loop. */
export const repeatMany = (count, pauseMs, step) =>
  Array.from({ length: count }, (_, loop) => repeat(pauseMs, (turn) => step(turn, loop)));

/** Keeps the loops going until the time is up and `script` has ended. */
export async function runFor(script, startLoops) {
  start = Date.now();
  const loops = Promise.all(startLoops());
  await Promise.race([loops, Promise.all([script(), reach(1)])]);
  isOver = true;
  const hasEnded = await Promise.race([loops, sleep(LAST_CALLS_MS, false)]);
  if (!hasEnded) throw new Error("a request was still unanswered a minute after the end of the run");
}
