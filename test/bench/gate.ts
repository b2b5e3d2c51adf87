// The gate and its store: the rate of checked calls, the memory of open streams, and lookups as the store grows.
import { once } from "node:events";
import { request } from "node:http";
import { sql } from "kysely";
import { entries } from "../../dist/audit/trail.js";
import { Owners } from "../../dist/store/owners.js";
import { openStore } from "../../dist/store/store.js";
import { exitOnSignal, scratchFile, scratchPath } from "../harness/processes.js";
import { startGate, startPuppet } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { startPostgres } from "../support/postgres.js";
import { startStack } from "../support/stack.js";
import { median, memoryMb, printTargets, progress } from "./figures.js";
import { load } from "./h2load.js";
import { startSink } from "./setups.js";

const DAY = 86_400_000;
const AGENT = "/a2a/weather";
const taskReply = (id) =>
  JSON.stringify({ jsonrpc: "2.0", id: 1, result: { task: { id, contextId: id, status: { state: 2 } } } });
const withoutLog = { patch: ({ manager }) => delete manager.access_log };

async function rateBesideLabelStage(store) {
  const a2a = { agents: { weather: { url: (await startSink(taskReply("t"))).url } } };
  const [gate, label] = [
    await startGate({ a2a, store }, withoutLog),
    await startStack({ config: () => ({ a2a }), ...withoutLog }),
  ];
  const headers = await gate.bearer("me");
  const post = (body) => fetch(gate.envoy.url + AGENT, { method: "POST", headers, body }).then((reply) => reply.text());
  const getTask = rpc("GetTask", { id: "t" });
  await post(rpc("SendMessage", { message: {} }));
  // A refusal has status 200 too.
  if ((await post(getTask)) !== taskReply("t")) throw new Error("the gate does not pass the benchmark's GetTask");

  const file = scratchFile("body.json", getTask);
  const rate = async ({ envoy }) =>
    (
      await load({ envoy, path: AGENT, headers: [`authorization: ${headers.authorization}`] }, file, {
        count: 6000,
        connections: 32,
      })
    ).perSecond;
  const ratios = [];
  for (let turn = 0; turn < 10; turn++) ratios.push((await rate(gate)) / (await rate(label)));
  await Promise.all([gate.stop(), label.stop()]);
  return median(ratios.slice(1));
}

async function memoryWithStreams(count) {
  const puppet = await startPuppet();
  puppet.answer = (_, response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(`data: ${taskReply(`t${puppet.requests.length}`)}\n\n`);
  const gate = await startGate({ a2a: { agents: { weather: { url: puppet.url } } } }, withoutLog);
  const headers = await gate.bearer("me");
  const open = async () => {
    const outgoing = request(gate.envoy.url + AGENT, { method: "POST", headers, agent: false });
    const [incoming] = await once(outgoing.end(rpc("SendStreamingMessage", { message: {} })), "response");
    const [event] = await once(
      incoming.on("error", () => {}),
      "data",
    );
    if (!String(event).startsWith("data:")) throw new Error(`a stream failed: ${event}`);
  };
  for (let opened = 0; opened < count; opened += 50) await Promise.all(Array.from({ length: 50 }, open));
  const peak = memoryMb(gate.waybill.child.pid);
  await gate.stop();
  return peak;
}

const BATCH = 10_000;

/** Real records among the filler, so that each lookup finds something. Every incident has ten rows. */
async function filledStore(config, size) {
  const store = await openStore(config, console.error);
  const db = await store.ready();
  for (let first = 0; first < size; first += BATCH) {
    const numbers = sql.raw(
      `with recursive numbers(n) as (select ${first} union all select n + 1 from numbers where n < ${first + BATCH - 1})`,
    );
    const spread = sql.raw(
      "substr('-048AEIMQUYcgkosw', cast(n % 17 + 1 as integer), 1) || cast(n * 7919.0 as text) || 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx'",
    );
    await sql`${numbers} insert into owners select ${spread}, 'task', 'someone', ${sql.lit(Date.now())} from numbers`.execute(
      db,
    );
    const incident = sql.raw(`'inc_' || cast(n % ${size / 10} as text)`);
    await sql`${numbers} insert into audit (time, event, target, operation, incident_id) select n, 'call', 's', 't', ${incident} from numbers`.execute(
      db,
    );
  }
  const owners = new Owners(store, "weather", "me", DAY);
  await owners.claim(Array.from({ length: 1000 }, (_, n) => ({ kind: "task", id: `t${n}` })));
  return {
    lookup: async (n) => (await owners.look([{ kind: "task", id: `t${n}` }]))[0] === "own",
    async incident(n) {
      let rows = 0;
      for await (const _ of entries(db, { incidentId: `inc_${n}` })) rows++;
      return rows === 10;
    },
  };
}

async function growth(small, large, query) {
  const times = [[], []];
  for (let n = 0; n < 1000; n++) {
    for (const [index, store] of [small, large].entries()) {
      const start = performance.now();
      if (!(await store[query](n))) throw new Error(`the ${query} found the wrong rows`);
      times[index].push(performance.now() - start);
    }
  }
  return median(times[1]) / median(times[0]);
}

exitOnSignal();
const postgres = await startPostgres();
progress("2,000 open streams");
const targets = [["Peak MB with 2,000 open streams", await memoryWithStreams(2000), "at most", 300]];
for (const [name, fresh, configOf] of [
  ["SQLite", async () => scratchPath("waybill.db"), (file) => ({ kind: "sqlite", file })],
  ["PostgreSQL", postgres.database, (url) => ({ kind: "postgres", url })],
]) {
  progress(`checked GetTask on ${name}`);
  targets.push([
    `Checked GetTask, over the label stage's rate, ${name}`,
    await rateBesideLabelStage(await fresh()),
    "at least",
    0.4,
  ]);
  progress(`a million rows in ${name}`);
  const [small, large] = [
    await filledStore(configOf(await fresh()), 10_000),
    await filledStore(configOf(await fresh()), 1_000_000),
  ];
  targets.push([
    `Owner lookup, a million over ten thousand, ${name}`,
    await growth(small, large, "lookup"),
    "at most",
    2,
  ]);
  targets.push([`Audit query by incident, the same, ${name}`, await growth(small, large, "incident"), "at most", 2]);
}
printTargets(targets);
await postgres.stop();
process.exit(0);
