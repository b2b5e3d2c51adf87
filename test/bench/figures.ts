import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);
export const round = (value) => (Number.isFinite(value) ? Number(value.toPrecision(3)).toLocaleString("en") : "");

export function printTable(head, rows) {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}

export const progress = (text) => console.error(`... ${text}`);
export const machine = () => `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`;

/** Rows of measure, figure and bound. */
export function printTargets(targets: [string, number, "at most" | "at least", number][]) {
  const isMet = (figure, side, bound) => (side === "at most" ? figure <= bound : figure >= bound);
  printTable(
    ["Measure", "Figure", "Target", ""],
    targets.map(([measure, figure, side, bound]) => [
      measure,
      round(figure),
      `${side} ${bound}`,
      isMet(figure, side, bound) ? "met" : "MISSED",
    ]),
  );
}

/** From the scheduler, since `stat` counts in ticks of 10 ms, which is too coarse for a short turn. */
const threadMicroseconds = (pid, thread) =>
  Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10) / 1000;

/** User and system time of all living threads. Linux only, like `memoryMb`. */
export function cpuMicroseconds(pid) {
  if (!pid) return Number.NaN;
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + threadMicroseconds(pid, thread), 0);
}

/** The same of the main thread alone, which is the label stage's. */
export const mainThreadMicroseconds = (pid) => threadMicroseconds(pid, pid);

/** `VmHWM` is the peak since the process started, and `VmRSS` the present. */
export function memoryMb(pid, field = "VmHWM") {
  if (!pid) return Number.NaN;
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6;
}
