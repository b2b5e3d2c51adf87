// What the gate costs a tool call: the rate with `auth`, `access` and the gate, over the rate with the first two alone.
import { parseArgs } from "node:util";
import { exitOnSignal, scratchFile, scratchPath } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { toolCall } from "../support/http.js";
import { metricsOf } from "../support/stack.js";
import { machine, median, percentile, printTable, printTargets, progress, round } from "./figures.js";
import { load } from "./h2load.js";
import { startSink } from "./setups.js";
import { takeTurns } from "./turns.js";

const { values: flags } = parseArgs({ options: { turns: { type: "string", default: "31" } } });

const PATH = "/mcp/bench";
const RESULT = { jsonrpc: "2.0", id: 1, result: { content: [{ type: "text", text: "Deploy 17 is healthy." }] } };
const TURN = { count: 1500, connections: 32 };
const WARM_UP_TURNS = 10;

/** Envoy writes its usual line for each call, and the benchmark does not spend time on reading it. */
function logToFile({ typed_config }) {
  const type = "type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog";
  Object.assign(typed_config, { "@type": type, path: "/dev/null" });
}

async function startSetup(title, sink, more) {
  const stack = await startAccessStack({
    config: () => ({
      mcp: { servers: { bench: { url: `${sink.url}/mcp`, tools: { get_deploy: "read" } } } },
      access: { staff: { who: { roles: "staff" }, mcp: { bench: "read" } } },
      ...more,
    }),
    patch: ({ manager }) => logToFile(manager.access_log.find(({ name }) => name === "waybill.log")),
  });
  const { authorization } = await stack.signer.bearer(PATH, { sub: "bench", roles: ["staff"] });
  const headers = [`authorization: ${authorization}`];
  return { title, stack, target: { envoy: stack.envoy, pid: stack.waybill.child.pid, path: PATH, headers } };
}

/** Some refusals have status 200 too. */
async function checkOutcomes({ stack }, sent) {
  const series = 'waybill_tool_calls_total{server="bench",tool="get_deploy",outcome="ok"}';
  const counted = (await metricsOf(stack.waybill))[series];
  if (counted !== sent) throw new Error(`the gate saw ${counted} results of ${sent} calls`);
}

exitOnSignal();
const sink = await startSink(JSON.stringify(RESULT));
const plain = await startSetup("auth and access", sink, { gate: false });
const gated = await startSetup("auth, access and the gate", sink, { gate: {}, store: scratchPath("waybill.db") });
const setups = [plain, gated];
const body = scratchFile("call.json", toolCall("get_deploy", { deployId: "deploy-17" }));

const turnCount = Number(flags.turns);
progress(`${turnCount} turns`);
const runs = await takeTurns(setups, { warmUp: WARM_UP_TURNS, turns: turnCount }, ({ target }) =>
  load(target, body, TURN),
);
await checkOutcomes(gated, (WARM_UP_TURNS + turnCount) * TURN.count);

const ratiosOf = (setup) => runs.get(setup).map(({ perSecond }, turn) => perSecond / runs.get(plain)[turn].perSecond);
console.log(machine());
printTable(
  ["Config", "Calls a second", "Envoy µs", "Waybill µs", "Ratio", "Middle half of the turns"],
  setups.map((setup) => [
    setup.title,
    ...["perSecond", "envoyCpu", "processorCpu"].map((figure) =>
      round(median(runs.get(setup).map((turn) => turn[figure]))),
    ),
    round(median(ratiosOf(setup))),
    [0.25, 0.75].map((share) => round(percentile(ratiosOf(setup), share))).join(" to "),
  ]),
);
printTargets([["A tool call's rate with the gate, over that without", median(ratiosOf(gated)), "at least", 0.6]]);
process.exit(0);
