// The label stage with and without discovery of 500 agents, in alternation, over several refreshes.
import { setTimeout } from "node:timers/promises";
import { ANY_PORT, exitOnSignal, scratchFile, startWaybill, until } from "../harness/processes.js";
import { agentCard } from "../harness/weather-agent.js";
import { startPuppet } from "../support/gate.js";
import { body } from "./bodies.js";
import { mainThreadMicroseconds, percentile, printTable, printTargets, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { startProxy, startSink } from "./setups.js";

const [AGENTS, FLAT_OUT, RATE, SECONDS] = [500, 3000, 400, 240];

const lastAsked = new Map();
let [longestWait, open, mostOpen] = [0, 0, 0];

function noteAsked(agent) {
  const now = performance.now();
  longestWait = Math.max(longestWait, now - (lastAsked.get(agent) ?? now));
  lastAsked.set(agent, now);
}

exitOnSignal();
const [sink, cards] = [await startSink(), await startPuppet()];
cards.answer = async ({ path, headers }, response) => {
  const agent = path.split("/")[1];
  noteAsked(agent);
  mostOpen = Math.max(mostOpen, ++open);
  await setTimeout(50);
  open--;
  if (headers["if-none-match"]) return response.writeHead(304).end();
  const card = agentCard("agent", "One of many.", `${cards.url}/${agent}`);
  return response.writeHead(200, { etag: '"1"', "content-type": "application/json" }).end(JSON.stringify(card));
};
const mcp = { servers: { bench: { url: sink.url } } };
const a2a = {
  agents: Object.fromEntries(Array.from({ length: AGENTS }, (_, n) => [`a${n}`, { url: `${cards.url}/a${n}` }])),
};
const configFlag = (settings) => ["--config", scratchFile("waybill.yaml", JSON.stringify(settings))];

async function start(name, discovery) {
  const waybill = await startWaybill(configFlag({ mcp, a2a, discovery }));
  const ready = performance.now();
  if (discovery) {
    const catalog = async () => (await fetch(`http://${waybill.ready.discovery}/.well-known/api-catalog`)).json();
    await until("every card", async () => (await catalog()).linkset[0].item?.length === AGENTS, 60_000);
    console.log(`\n${AGENTS} cards were served ${round((performance.now() - ready) / 1000)} s after start.`);
  }
  return {
    name,
    pid: waybill.child.pid,
    envoy: await startProxy([...configFlag({ mcp }), "--waybill", waybill.listen]),
  };
}

const setups = [
  await start("Off"),
  await start("Off again, to show the noise"),
  await start(`${AGENTS} agents`, { listen: ANY_PORT, publicUrl: "https://agents.example" }),
].map((setup) => ({ ...setup, runs: [], latencies: [] }));
const file = scratchFile("body.json", body(200));
for (const setup of setups) await load(setup, file, { count: 12_000, connections: 32 });

progress(`discovery, ${SECONDS} s`);
for (const end = performance.now() + SECONDS * 1000; performance.now() < end; ) {
  for (const setup of setups) {
    const before = mainThreadMicroseconds(setup.pid);
    const run = await load(setup, file, { count: FLAT_OUT, connections: 32 });
    setup.runs.push({ ...run, labelCpu: (mainThreadMicroseconds(setup.pid) - before) / FLAT_OUT });
    setup.latencies.push(...(await load(setup, file, { count: RATE, connections: 1, rate: RATE })).milliseconds);
  }
}

// Refreshes come in bursts, which a median would hide.
const mean = (runs, key) => runs.reduce((sum, run) => sum + run[key], 0) / runs.length;
printTable(
  ["Discovery", "Requests a second", "p50 ms", "p99 ms", "Label thread µs", "Process µs"],
  setups.map(({ name, runs, latencies }) => [
    name,
    ...[
      mean(runs, "perSecond"),
      percentile(latencies, 0.5),
      percentile(latencies, 0.99),
      mean(runs, "labelCpu"),
      mean(runs, "processorCpu"),
    ].map(round),
  ]),
);
for (const agent of lastAsked.keys()) noteAsked(agent);
printTargets([
  ["Longest wait of any agent for a refresh, s", longestWait / 1000, "at most", 60],
  ["Most fetches at once", mostOpen, "at most", 32],
]);
process.exit(0);
