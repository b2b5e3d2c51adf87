import { readFileSync } from "node:fs";
import { cpus } from "node:os";

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);
export const round = (value) => (Number.isFinite(value) ? Number(value.toPrecision(3)).toLocaleString("en") : "");

/** The median, and half the range as a share of it. */
export function withSpread(values) {
  const spread = (Math.max(...values) - Math.min(...values)) / 2 / median(values);
  return Number.isFinite(spread) ? `${round(median(values))} ±${Math.round(spread * 100)}%` : "";
}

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

const TICK_MICROSECONDS = 10_000;

/** User and system time of all threads. Linux only, like `memoryMb`. */
export function cpuMicroseconds(pid) {
  if (!pid) return Number.NaN;
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MICROSECONDS;
}

/** The same of the main thread alone, which is the label stage's. */
export const mainThreadMicroseconds = (pid) => cpuMicroseconds(`${pid}/task/${pid}`);

/** `VmHWM` is the peak since the process started, and `VmRSS` the present. */
export function memoryMb(pid, field = "VmHWM") {
  if (!pid) return Number.NaN;
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6;
}
