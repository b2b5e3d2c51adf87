// `make bench`: the label stage beside its peers, in alternation. docs/performance.md describes the method.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ANY_PORT, exitOnSignal, Program, ROOT, scratchFile, WAYBILL } from "../harness/processes.js";
import { body, KIB, MIB, SHAPES } from "./bodies.js";
import { chart } from "./chart.js";
import {
  machine,
  median,
  memoryMb,
  percentile,
  printTable,
  printTargets,
  progress,
  round,
  withSpread,
} from "./figures.js";
import { load } from "./h2load.js";
import { startSetups } from "./setups.js";

const text = { type: "string" } as const;
const { values: flags } = parseArgs({
  options: {
    rounds: { ...text, default: "3" },
    only: { ...text, default: "" },
    peer: text,
    "peer-pid": text,
    chart: text,
  },
});

const SIZES = [
  { size: 200, title: "200 B", count: 8000, connections: 32, rate: 400, shapes: ["base64"] },
  { size: 16 * KIB, title: "16 KiB", count: 2400, connections: 32, rate: 200 },
  { size: MIB, title: "1 MiB", count: 160, connections: 4, rate: 20 },
  { size: 10 * MIB, title: "10 MiB", count: 16, connections: 4, rate: 3 },
];
const CASES = SIZES.flatMap(({ shapes = Object.keys(SHAPES), ...size }) =>
  shapes.map((shape) => ({ ...size, shape, title: `${size.title} ${shape}` })),
).filter(({ title }) => new RegExp(flags.only).test(title));

async function measure(setups, { size, shape, title, count, connections, rate }) {
  const results = setups.map((setup) => ({ title, setup, runs: [], latencies: [] }));
  const files = setups.map(({ method }) => scratchFile("body.json", body(size, SHAPES[shape], method)));
  // Round 0 warms up.
  for (let turn = 0; turn <= Number(flags.rounds); turn++) {
    progress(`${title}, ${turn === 0 ? "warm-up" : `round ${turn} of ${flags.rounds}`}`);
    for (const [index, { setup, runs, latencies }] of results.entries()) {
      const run = await load(setup, files[index], { count, connections });
      if (turn === 0) continue;
      runs.push(run);
      latencies.push(...(await load(setup, files[index], { count: rate, connections: 1, rate })).milliseconds);
    }
  }
  return results.map((result) => ({ ...result, peak: memoryMb(result.setup.pid ?? result.setup.envoy.child.pid) }));
}

/** What small requests wait while large ones arrive, and what a flood of large ones does to memory. */
async function measureStress(waybill) {
  const small = scratchFile("small.json", body(200));
  const large = scratchFile("large.json", body(16 * MIB, SHAPES.dense));
  const rows = [];
  for (const [title, flood] of [
    ["Nothing else"],
    ["One 16 MiB body after another", { count: 20, connections: 1 }],
    ["32 bodies of 16 MiB at once", { count: 128, connections: 32, allowed: [200, 503, 504] }],
  ]) {
    progress(title);
    const [{ milliseconds }, big] = await Promise.all([
      load(waybill, small, { count: 400, connections: 4, rate: 100 }),
      flood && load(waybill, large, flood),
    ]);
    const refused = big
      ? [200, 503, 504].map((code) => big.statuses.filter((each) => each === code).length).join(" / ")
      : "";
    rows.push([
      title,
      ...[0.5, 0.99, 1].map((share) => round(percentile(milliseconds, share))),
      refused,
      round(memoryMb(waybill.pid)),
    ]);
  }
  printTable(
    ["Beside 100 small requests a second", "p50 ms", "p99 ms", "Worst ms", "Large ones: 200 / 503 / 504", "Peak MB"],
    rows,
  );
}

async function startUpRatio() {
  const toReady = async (args) => {
    const start = performance.now();
    const program = new Program(process.execPath, args);
    while (!program.lines.some(({ msg }) => msg === "ready")) await once(program.child.stdout, "data");
    const elapsed = performance.now() - start;
    await program.stop();
    return elapsed;
  };
  const serve = [WAYBILL, "serve", "--config", `${ROOT}envoy/waybill.yaml`, "--listen", ANY_PORT, "--admin", ANY_PORT];
  const ratios = [];
  for (let turn = 0; turn < 9; turn++)
    ratios.push((await toReady(serve)) / (await toReady([`${ROOT}test/bench/floor.mjs`])));
  return median(ratios);
}

exitOnSignal();
const startUp = await startUpRatio();
const setups = await startSetups({ address: flags.peer, pid: flags["peer-pid"] });
const results = [];
for (const each of CASES) results.push(...(await measure(setups, each)));

console.log(machine());
printTable(
  ["Body", "Set-up", "Requests a second", "p50 ms", "p99 ms", "Envoy µs", "Processor µs", "Peak MB"],
  results.map(({ title, setup, runs, latencies, peak }) => {
    const [perSecond, ...cpu] = ["perSecond", "envoyCpu", "processorCpu"].map((key) =>
      withSpread(runs.map((run) => run[key])),
    );
    return [
      title,
      setup.name,
      perSecond,
      ...[0.5, 0.99].map((share) => round(percentile(latencies, share))),
      ...cpu,
      round(peak),
    ];
  }),
);

const resultOf = (title, name) => results.find((result) => result.title === title && result.setup.name === name);
const figure = (title, name, read) => median(resultOf(title, name)?.runs.map(read) ?? []);
const cpu = (title, name = "Waybill") => figure(title, name, (run) => run.processorCpu);
const share = (title, name = "Waybill") => figure(title, name, (run) => run.processorCpu / run.envoyCpu);
const SMALL = "200 B base64";
const shapes = Object.keys(SHAPES);
const targets = [
  ["CPU over Envoy's, 200 B", share(SMALL), "at most", 0.85],
  ["The same, over the floor's", share(SMALL) / share(SMALL, "Floor"), "at most", 1.1],
  ...shapes.map((shape) => [`CPU over Envoy's, 1 MiB ${shape}`, share(`1 MiB ${shape}`), "at most", 2.2]),
  ["Peak MB, up to 1 MiB", resultOf("1 MiB dense", "Waybill")?.peak, "at most", 160],
  ...shapes.map((shape) => [
    `CPU, 10 MiB over 1 MiB ${shape}`,
    cpu(`10 MiB ${shape}`) / cpu(`1 MiB ${shape}`),
    "at most",
    12,
  ]),
  ["Start to ready, over the floor's", startUp, "at most", 3],
];
printTargets(targets.filter(([, value]) => Number.isFinite(value)));

if (flags.chart) {
  const bars = (title) =>
    setups.map(({ name }) => [name, figure(title, name, (run) => run.envoyCpu), cpu(title, name)]);
  writeFileSync(
    flags.chart,
    chart([SMALL, "1 MiB base64", "1 MiB dense"].map((title) => ({ title, bars: bars(title) }))),
  );
}
if (new RegExp(flags.only).test("stress")) await measureStress(setups.find(({ name }) => name === "Waybill"));
process.exit(0);
