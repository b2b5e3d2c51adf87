// Whether a replica's heap stays flat. Each reading follows a full collection, so it holds no garbage.
import { round } from "../figures.js";
import { checks } from "./checks.js";

export const HEAP_PROBE = { NODE_OPTIONS: `--import=${new URL("heap-probe.mjs", import.meta.url)}` };

const INTERVAL_MS = 6000;
/** Compiled code and pools still grow a little after the warm-up. */
const MOST_GROWTH_MB = 2;

/** The first two fifths are the warm-up. Open requests only add to a reading, so a fifth counts by its lowest. */
function judge(check, readings) {
  const fifth = Math.ceil(readings.length / 5);
  const [early, late] = [readings.slice(-3 * fifth, -2 * fifth), readings.slice(-fifth)].map((part) =>
    Math.min(...part),
  );
  check.cases = readings.length;
  check.note = `${round(early)} MB, then ${round(late)} MB`;
  if (!(late - early <= MOST_GROWTH_MB))
    check.fault(`it grew by over ${MOST_GROWTH_MB} MB`, readings.map(round).join(" "));
}

/** Weighs both threads of `program` for as long as `work` takes. */
export async function followHeap(program, work) {
  const timer = setInterval(() => program.child.kill("SIGUSR2"), INTERVAL_MS);
  await work();
  clearInterval(timer);
  const readingsOf = (name) => program.lines.filter(({ thread }) => thread === name).map(({ bytes }) => bytes / 1e6);
  judge(checks.labelHeap, readingsOf("label"));
  judge(checks.partsHeap, readingsOf("parts"));
}
