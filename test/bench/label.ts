// `make bench`: the label stage beside its peers, in alternation. docs/running/performance.md describes the method.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ANY_PORT, exitOnSignal, Program, ROOT, scratchFile, WAYBILL } from "../harness/processes.js";
import { body, MIB, SHAPES } from "./bodies.js";
import { chart } from "./chart.js";
import { machine, median, memoryMb, percentile, printTable, printTargets, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { startSetups } from "./setups.js";
import { measureStress } from "./stress.js";
import { ratioByTurn, takeTurns } from "./turns.js";

const text = { type: "string" } as const;
const { values: flags } = parseArgs({
  options: {
    turns: { ...text, default: "21" },
    only: { ...text, default: "" },
    setups: { ...text, default: "" },
    peer: text,
    "peer-pid": text,
    chart: text,
  },
});

// V8 goes on compiling for the first ten thousand requests or so.
const SMALL = { title: "200 B", size: 200, shape: "base64", count: 1000, connections: 32, warmUp: 14 };
const MEGABYTES = Object.keys(SHAPES).map((shape) => ({
  title: `1 MiB ${shape}`,
  size: MIB,
  shape,
  count: 32,
  connections: 4,
  warmUp: 3,
}));
const LARGE = { title: "10 MiB base64", size: 10 * MIB, shape: "base64", count: 4, connections: 4, warmUp: 1 };
const CASES = [SMALL, ...MEGABYTES, LARGE].filter(({ title }) => new RegExp(flags.only).test(title));
const AT_A_STEADY_RATE = { count: 400, connections: 1, rate: 400 };

async function measure(setups, kind) {
  progress(kind.title);
  const fileFor = ({ method }) => scratchFile("body.json", body(kind.size, SHAPES[kind.shape], method));
  const files = new Map(setups.map((setup) => [setup, fileFor(setup)]));
  const turns = (count, warmUp, traffic) =>
    takeTurns(setups, { warmUp, turns: count }, (setup) => load(setup, files.get(setup), traffic));
  const runs = await turns(Number(flags.turns), kind.warmUp, kind);
  const steady = kind === SMALL ? await turns(3, 0, AT_A_STEADY_RATE) : undefined;
  return setups.map((setup) => ({
    kind,
    name: setup.name,
    column: (key) => runs.get(setup).map((run) => run[key]),
    latencies: steady?.get(setup).flatMap((run) => run.milliseconds) ?? [],
    peak: memoryMb(setup.pid ?? setup.envoy.child.pid),
  }));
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
const started = await startSetups({ address: flags.peer, pid: flags["peer-pid"] });
const setups = started.filter(({ name }) => new RegExp(flags.setups).test(name));
const results = [];
for (const kind of CASES) results.push(...(await measure(setups, kind)));

const resultOf = (kind, name) => results.find((result) => result.kind === kind && result.name === name);
const cpu = (kind, name, key = "processorCpu") => resultOf(kind, name)?.column(key) ?? [];
const overRelease = (kind, name = "Waybill") => ratioByTurn(cpu(kind, name), cpu(kind, "Release"));

console.log(machine());
printTable(
  [
    "Body",
    "Set-up",
    "Requests a second",
    "p50 ms",
    "p99 ms",
    "Envoy µs",
    "Processor µs",
    "Over the release",
    "Peak MB",
  ],
  results.map(({ kind, name, column, latencies, peak }) => [
    kind.title,
    name,
    round(median(column("perSecond"))),
    ...[0.5, 0.99].map((share) => round(percentile(latencies, share))),
    ...["envoyCpu", "processorCpu"].map((key) => round(median(column(key)))),
    round(overRelease(kind, name)),
    round(peak),
  ]),
);

const growth = median(cpu(LARGE, "Waybill")) / median(cpu(MEGABYTES[0], "Waybill"));
const targets = [
  ...[SMALL, ...MEGABYTES].map((kind) => [`CPU over the release's, ${kind.title}`, overRelease(kind), "at most", 0.85]),
  ["Peak MB, up to 1 MiB", resultOf(MEGABYTES.at(-1), "Waybill")?.peak, "at most", 200],
  ["CPU, 10 MiB over 1 MiB", growth, "at most", 12],
  ["Start to ready, over the floor's", startUp, "at most", 3],
];
printTargets(targets.filter(([, value]) => Number.isFinite(value)));

if (flags.chart) {
  const shown = setups.filter(({ name }) => !["Release", "Waybill, no options"].includes(name));
  const bars = (kind) => shown.map(({ name }) => [name, median(cpu(kind, name, "envoyCpu")), median(cpu(kind, name))]);
  const panels = [SMALL, MEGABYTES[0], MEGABYTES.at(-1)].map((kind) => ({ title: kind.title, bars: bars(kind) }));
  writeFileSync(flags.chart, chart(panels));
}
if (new RegExp(flags.only).test("stress"))
  await measureStress(started.filter(({ name }) => ["Release", "Waybill"].includes(name)));
process.exit(0);
