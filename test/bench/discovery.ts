// The label stage with and without discovery of 500 agents, side by side, for longer than one refresh.
import { setTimeout } from "node:timers/promises";
import { ANY_PORT, exitOnSignal, scratchFile, startWaybill, until } from "../../deploy/demo/processes.js";
import { agentCard } from "../../deploy/demo/weather-agent.js";
import { startPuppet } from "../support/gate.js";
import { body } from "./bodies.js";
import { percentile, printTable, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { startProxy, startSink } from "./setups.js";

const [AGENTS, RATE, SECONDS] = [500, 400, 70];

exitOnSignal();
const [sink, cards] = [await startSink(), await startPuppet()];
cards.answer = async ({ path, headers }, response) => {
  await setTimeout(50);
  if (headers["if-none-match"]) return response.writeHead(304).end();
  const card = agentCard("agent", "One of many.", `${cards.url}/${path.split("/")[1]}`);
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
    await until(
      "every card",
      async () => (await setTimeout(200).then(catalog)).linkset[0].item?.length === AGENTS,
      60_000,
    );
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
  await start(`${AGENTS} agents`, { listen: ANY_PORT, publicUrl: "https://agents.example" }),
];
const file = scratchFile("body.json", body(200));
for (const setup of setups) await load(setup, file, { count: 8000, connections: 32 });
progress(`discovery, ${SECONDS} s`);
const before = cards.requests.length;
const runs = await Promise.all(
  setups.map((setup) => load(setup, file, { count: RATE * SECONDS, connections: 4, rate: RATE })),
);
printTable(
  ["Discovery", "p50 ms", "p99 ms", "Processor µs"],
  runs.map(({ milliseconds, processorCpu }, n) => [
    setups[n].name,
    ...[percentile(milliseconds, 0.5), percentile(milliseconds, 0.99), processorCpu].map(round),
  ]),
);
console.log(
  `\n${new Set(cards.requests.slice(before).map(({ path }) => path.split("/")[1])).size} agents were refreshed meanwhile.`,
);
process.exit(0);
