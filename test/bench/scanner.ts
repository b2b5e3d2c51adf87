// The scanner alone: beside JSON.parse, and as bodies grow.

import { scan } from "../../dist/envelope/scan.js";
import { finish } from "../../dist/envelope/sliced.js";
import { ENVELOPE_KEYS as KEYS } from "../../dist/label/mcp-call.js";
import { body, MIB, SHAPES } from "./bodies.js";
import { median, printTable, printTargets, round } from "./figures.js";

const SIZES = [1, 4, 16].map((count) => count * MIB);
const NEST = `${"[".repeat(500)}${"]".repeat(500)},`;

const BODIES = {
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [name, (size) => body(size, shape)])),
  "500 levels, again and again": (size) => body(size, (length) => `[${NEST.repeat(length / NEST.length - 1)}0]`),
  // At the top level, where each key is compared with the watched ones.
  "a key every 16 bytes": (size) =>
    Buffer.from(`{${Array.from({ length: size / 16 }, (_, index) => `"metho${String(index).padStart(6, "0")}":0`)}}`),
};

function microseconds(work) {
  const start = performance.now();
  work();
  return (performance.now() - start) * 1000;
}

function scanWhole(bytes) {
  const { fault } = finish(scan(bytes, KEYS));
  if (fault) throw new Error(`the benchmark's body is not valid: ${JSON.stringify(fault)}`);
}

const times = (count, measure) => median(Array.from({ length: count }, measure));
const targets = [];
const rows = Object.entries(BODIES).map(([name, make]) => {
  const bodies = SIZES.map(make);
  const perMib = bodies.map((bytes) => times(15, () => microseconds(() => scanWhole(bytes))) / (bytes.length / MIB));
  const [first] = bodies;
  const speedUp = times(
    41,
    () => microseconds(() => JSON.parse(first.toString())) / microseconds(() => scanWhole(first)),
  );
  if (name in SHAPES) targets.push([`Scanner beside JSON.parse, 1 MiB ${name}`, speedUp, "at least", 2.5]);
  return [name, ...perMib.map(round), round(speedUp)];
});

printTable(["Body", ...SIZES.map((size) => `µs a MiB, at ${size / MIB} MiB`), "Times as fast as JSON.parse"], rows);
printTargets(targets);
