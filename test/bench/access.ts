// `make bench-access`: Envoy's CPU for a request under a large config, over that under the smallest.
// docs/running/performance.md describes the method.
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import {
  envoyConfig,
  exitOnSignal,
  replicaFlags,
  scratchFile,
  startEnvoy,
  startWaybill,
} from "../harness/processes.js";
import { withAuth } from "../support/access-stack.js";
import { toolCall } from "../support/http.js";
import { startSigner } from "../support/tokens.js";
import { machine, median, memoryMb, percentile, printTable, printTargets, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { startSink } from "./setups.js";
import { takeTurns } from "./turns.js";

const { values: flags } = parseArgs({ options: { turns: { type: "string", default: "40" } } });

const SMALL = { servers: 1, tools: 1, rules: 1 };
const SIZES = {
  "One of each": SMALL,
  "One of each again, to show the noise": SMALL,
  "200 servers, 100 tools each, 500 rules": { servers: 200, tools: 100, rules: 500 },
};
const SERVERS_PER_RULE = 4;
const TURN = { count: 800, connections: 16 };
const WARM_UP_TURNS = 2;

/** Names of one length, so that none is told from another by its length alone. */
const namesOf = (kind, length) => Array.from({ length }, (_, index) => `${kind}-${String(index).padStart(3, "0")}`);

/** The call is the dearest that is allowed: the last tool of the last route's server, by the last rule. */
function scenarioFor(size, backendUrl) {
  const servers = namesOf("server", size.servers);
  const tools = namesOf("tool", size.tools);
  const rules = namesOf("team", size.rules);
  const levels = Object.fromEntries(tools.map((tool, index) => [tool, index % 2 === 0 ? "read" : "write"]));
  const grants = ["write", "read", tools.slice(0, 10), tools.slice(-10)];
  const ruleAt = (index) => {
    const first = (rules.length - 1 - index) * SERVERS_PER_RULE;
    const granted = grants
      .slice(0, servers.length)
      .map((grant, at) => [servers.at(-1 - ((first + at) % servers.length)), grant]);
    return { who: { roles: rules[index] }, mcp: Object.fromEntries(granted) };
  };
  const settings = {
    gate: false,
    mcp: {
      servers: Object.fromEntries(servers.map((name) => [name, { url: `${backendUrl}/${name}`, tools: levels }])),
    },
    access: Object.fromEntries(rules.map((name, index) => [name, ruleAt(index)])),
  };
  return { settings, path: `/mcp/${servers.at(-1)}`, tool: tools.at(-1), role: rules.at(-1) };
}

/** Writing the log costs the same under every config, and would only bring the ratio closer to 1. */
const ONLY_ERRORS_LOGGED = stringify({
  http_connection_manager: { access_log: [{ name: "waybill.log", filter: { response_flag_filter: {} } }] },
});

async function timed(work) {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

async function startSetup(title, size, sink, signer) {
  progress(`starting: ${title}`);
  const { settings, path, tool, role } = scenarioFor(size, sink.url);
  const config = ["--config", scratchFile("waybill.yaml", JSON.stringify(withAuth(settings, signer)))];
  const waybill = await startWaybill(config);
  const recipe = ["--with", scratchFile("log.yaml", ONLY_ERRORS_LOGGED)];
  const [bootstrap, printSeconds] = await timed(() => envoyConfig([...config, ...replicaFlags(waybill), ...recipe]));
  const [envoy, startSeconds] = await timed(() => startEnvoy(bootstrap));
  const { authorization } = await signer.bearer(path, { sub: "bench", roles: ["staff", role] });
  return {
    title,
    target: { envoy, path, headers: [`authorization: ${authorization}`] },
    body: scratchFile("call.json", toolCall(tool)),
    costs: [bootstrap.length / 1e6, printSeconds, startSeconds],
  };
}

exitOnSignal();
const [sink, signer] = await Promise.all([startSink(), startSigner()]);
const setups = [];
for (const [title, size] of Object.entries(SIZES)) setups.push(await startSetup(title, size, sink, signer));

progress(`${flags.turns} turns`);
const envoyCpuOf = async ({ target, body }) => (await load(target, body, TURN)).envoyCpu;
const cpu = await takeTurns(setups, { warmUp: WARM_UP_TURNS, turns: Number(flags.turns) }, envoyCpuOf);

const ratiosOf = (setup) => cpu.get(setup).map((each, turn) => each / cpu.get(setups[0])[turn]);
console.log(machine());
printTable(
  [
    "Config",
    "Envoy µs",
    "Ratio",
    "Middle half of the turns",
    "Printed MB",
    "Printing s",
    "Envoy's start s",
    "Envoy's peak MB",
  ],
  setups.map((setup) => [
    setup.title,
    round(median(cpu.get(setup))),
    round(median(ratiosOf(setup))),
    [0.25, 0.75].map((share) => round(percentile(ratiosOf(setup), share))).join(" to "),
    ...setup.costs.map(round),
    round(memoryMb(setup.target.envoy.child.pid)),
  ]),
);
printTargets([["Envoy's CPU, the large config over the smallest", median(ratiosOf(setups.at(-1))), "at most", 1.2]]);
process.exit(0);
