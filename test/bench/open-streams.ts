// How soon a block or a removed rule ends one caller's streams among many, and what an open stream costs.
import { parseArgs } from "node:util";
import { exitOnSignal } from "../harness/processes.js";
import { startFleet } from "../support/fleet.js";
import { machine, memoryMb, printTable, printTargets, round } from "./figures.js";

const { values: flags } = parseArgs({ options: { streams: { type: "string", default: "2000" } } });
const count = Number(flags.streams);

exitOnSignal();
const fleet = await startFleet();
const { waybills, envoy } = fleet.stack;
const resident = (programs) => programs.reduce((sum, { child }) => sum + memoryMb(child.pid, "VmRSS"), 0);
const before = [resident(waybills), resident([envoy])];
await fleet.open(count);
const kilobytes = [resident(waybills), resident([envoy])].map((mb, index) =>
  round(((mb - before[index]) * 1000) / count),
);
const block = await fleet.block();
const removal = await fleet.removeRule();
await fleet.tick();

console.log(`\n${count} streams on two replicas with PostgreSQL, a quarter of them each caller's. ${machine()}`);
printTable(["Resident kB for each stream: Waybill", "Envoy"], [kilobytes]);
printTargets([
  ["Seconds from a block to the end of its last stream, for the client", block.clients, "at most", 2],
  ["The same for the backend", block.backend, "at most", 2],
  ["Seconds from saving a config without the rule, for the client", removal.clients, "at most", 2],
  ["The same for the backend", removal.backend, "at most", 2],
  ["Other streams that ended or dropped an event", fleet.harmed().length, "at most", 0],
]);
await fleet.stop();
process.exit(0);
