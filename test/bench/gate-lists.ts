// What it costs to filter a list of 1,000 tools, over `JSON.parse` of the same bytes.
// It times the gate's whole work on one call, from Envoy's first message to the encoded last answer, with no socket.
import { parseConfig } from "../../dist/config/load.js";
import { byName } from "../../dist/config/lock.js";
import { encodeAnswer } from "../../dist/extproc/encode.js";
import { GateExchange } from "../../dist/gate/exchange.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { fail, servicesFor } from "../support/gate-services.js";
import { KIB } from "./bodies.js";
import { machine, median, printTable, printTargets, round } from "./figures.js";
import { toolDefinitions } from "./tools.js";
import { ratioByTurn, takeTurns } from "./turns.js";

const ISSUER = "https://id.example";
const CHUNK_BYTES = 64 * KIB;
const TURNS = 101;
const WARM_UP_TURNS = 30;

const tools = toolDefinitions(1000);
const isRead = ({ annotations }) => annotations.readOnlyHint;
const levels = Object.fromEntries(tools.map((tool) => [tool.name, isRead(tool) ? "read" : "write"]));
const settings = {
  publicUrl: "https://agents.example",
  auth: { issuer: ISSUER, jwks: `${ISSUER}/jwks` },
  store: scratchPath("waybill.db"),
  mcp: { servers: { bench: { url: "http://bench/mcp", tools: levels } } },
  access: {
    readers: { who: { sub: "reader" }, mcp: { bench: "read" } },
    writers: { who: { sub: "writer" }, mcp: { bench: "write" } },
  },
};
const config = parseConfig(JSON.stringify(settings), "waybill.yaml");
const store = await openStore(config.store, fail);

const listOf = (listed) => JSON.stringify({ jsonrpc: "2.0", id: 1, result: { tools: listed } });
const FORMS = {
  "application/json": (json) => json,
  "text/event-stream": (json) => `event: message\ndata: ${json}\n\n`,
};

function servicesWith(lockedTools) {
  const locked = new Map(lockedTools ? [["bench", { tools: byName(lockedTools), modern: new Map() }]] : []);
  return servicesFor(config, store, { locked });
}

/** Gives the chunks that the client would get. */
async function filter(services, sub, type, reply) {
  const labels = {
    mcp_servername: "bench",
    mcp_method: "tools/list",
    mcp_version: "2025-03-26",
    rpc_id: "1",
    mcp_task: "none",
  };
  const claims = { iss: ISSUER, aud: "https://agents.example/mcp/bench", sub };
  const forwarded = { streamsResponse: true, metadata: (namespace) => (namespace === "waybill" ? labels : claims) };
  const exchange = new GateExchange(config, services, () => {});
  await exchange.headers({ headers: new Map([[":path", "/mcp/bench"]]), continues: true, buffered: true }, forwarded);
  await exchange.response.headers(new Map(Object.entries({ ":status": "200", "content-type": type })), false);
  const passed = [];
  for (let start = 0; start < reply.length; start += CHUNK_BYTES) {
    const chunk = reply.subarray(start, start + CHUNK_BYTES);
    const answer = await exchange.response.chunk(chunk, start + CHUNK_BYTES >= reply.length);
    encodeAnswer("responseBody", answer);
    passed.push(answer.body ?? chunk);
  }
  exchange.closed();
  return passed;
}

async function setupFor(title, { sub = "reader", type = "application/json", locked = undefined, shown }) {
  const services = servicesWith(locked);
  const reply = Buffer.from(FORMS[type](listOf(tools)));
  const run = () => filter(services, sub, type, reply);
  if (String(Buffer.concat(await run())) !== FORMS[type](listOf(shown))) throw new Error(`wrong list: ${title}`);
  return { title, run };
}

const readTools = tools.filter(isRead);
const hasDrifted = (tool) => tools.indexOf(tool) % 10 === 0;
const text = Buffer.from(listOf(tools));
const decoded = String(text);
const parsing = { title: "JSON.parse of the decoded text", run: () => JSON.parse(decoded) };
const filters = [
  await setupFor("Half of the tools shown", { shown: readTools }),
  await setupFor("All shown", { sub: "writer", shown: tools }),
  await setupFor("Half shown, in an event stream", { type: "text/event-stream", shown: readTools }),
  await setupFor("Half shown, with a lock file", { locked: tools, shown: readTools }),
  await setupFor("The same, and the lock has a field that this version of MCP lacks", {
    locked: tools.map((tool) => ({ ...tool, execution: { taskSupport: "forbidden" } })),
    shown: readTools,
  }),
  await setupFor("The same, and every tenth tool has drifted", {
    locked: tools.map((tool) => (hasDrifted(tool) ? { ...tool, description: "Once said otherwise." } : tool)),
    shown: readTools.filter((tool) => !hasDrifted(tool)),
  }),
];

const setups = [parsing, ...filters];
const times = await takeTurns(setups, { warmUp: WARM_UP_TURNS, turns: TURNS }, async ({ run }) => {
  const before = process.cpuUsage();
  for (let repeat = 0; repeat < 3; repeat++) await run();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 3000;
});

const ratioOf = (setup) => ratioByTurn(times.get(setup), times.get(parsing));
console.log(`${machine()}, a list of ${round(text.length / 1000)} kB`);
printTable(
  ["Work", "CPU ms", "Ratio"],
  setups.map((setup) => [setup.title, round(median(times.get(setup))), round(ratioOf(setup))]),
);
printTargets([["Filtering 1,000 tools over JSON.parse, at worst", Math.max(...filters.map(ratioOf)), "at most", 3]]);
await store.close();
