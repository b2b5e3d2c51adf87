// `make soak`: mixed traffic through real Envoy, while two replicas are reloaded, restarted, killed and stopped.
import { writeFileSync } from "node:fs";
import { Agent, createServer, request as httpRequest } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { parse, stringify } from "yaml";
import { envoyConfig, exitOnSignal, scratchFile, serve, startEnvoy, startWaybill } from "../harness/processes.js";
import { LABELLED, REFUSED } from "../support/cases.js";
import { send, sizedBody } from "../support/http.js";
import { asHeaders, partsOf, reserved, standardConfig } from "../support/stack.js";
import { MIB } from "./bodies.js";
import { machine, memoryMb, printTargets, progress } from "./figures.js";

const { minutes } = parseArgs({ options: { minutes: { type: "string", default: "10" } } }).values;
const duration = Number(minutes) * 60_000;
const FORGED = { "x-a2a-method": "GetTask", "x-mcp-access": "read" };

const plain = (cases) => cases.filter(({ host, unrouted }) => !host && !unrouted);
const cancel = LABELLED.find(({ labels }) => labels.a2a_method === "CancelTask");
const cases = [...plain(LABELLED), ...plain(REFUSED), { ...cancel, body: sizedBody(MIB) }];
const counts = { sent: 0, arrived: 0, wrongLabels: 0, failedWhenHealthy: 0, failedInOutage: 0, reloads: 0 };

// A request that should have been refused has no labels to expect, so it counts as wrong.
const backend = createServer({ keepAliveTimeout: duration }, (request, response) => {
  const { labels } = cases[request.headers["x-case"]];
  counts.arrived++;
  if (!labels || !isDeepStrictEqual(reserved(request.headers), asHeaders(labels))) counts.wrongLabels++;
  request
    .on("error", () => {})
    .on("end", () => response.end("{}"))
    .resume();
});

exitOnSignal();
const url = await serve(backend);
const settings = { ...standardConfig({ url, http2Url: url }), shutdown: {} };
const configFile = scratchFile("waybill.yaml", stringify(settings));
const config = ["--config", configFile];
const replicas = [await startWaybill(config), await startWaybill(config)];
const noLog = (yaml) => {
  const { bootstrap, manager } = partsOf(parse(yaml));
  delete manager.access_log;
  return JSON.stringify(bootstrap);
};
const envoy = await startEnvoy(
  noLog(envoyConfig([...config, ...replicas.flatMap(({ listen }) => ["--waybill", listen])])),
);

const start = Date.now();
const elapsed = () => (Date.now() - start) / duration;
let outageUntil = 0;
const record = (isRight) => {
  counts.sent++;
  if (!isRight) counts[Date.now() < outageUntil ? "failedInOutage" : "failedWhenHealthy"]++;
};

async function repeat(pauseMs, step) {
  for (let turn = 0; elapsed() < 1; turn++) await step(turn).then(() => sleep(pauseMs));
}

const agent = new Agent({ keepAlive: true });
async function ordinary(index) {
  const request = cases[index % cases.length];
  const headers = { ...request.headers, ...FORGED, "x-case": String(index % cases.length) };
  // Envoy closes a connection whose request it answered early, and the next request on it is lost.
  const { status } = await send(envoy.url, { ...request, headers }, request.labels && agent).catch(() => ({
    status: 0,
  }));
  record(request.labels ? status === 200 : status >= 400 && status < 500);
}

async function slowUpload(vanish) {
  const headers = { ...FORGED, "x-case": cases.indexOf(cancel) };
  const outgoing = httpRequest(envoy.url + cancel.path, { method: "POST", headers, agent: false });
  const status = new Promise((resolve) =>
    outgoing.on("response", (reply) => resolve(reply.resume().statusCode)).on("error", resolve),
  );
  for (const character of cancel.body) await sleep(60, outgoing.write(character));
  if (vanish) return void outgoing.destroy();
  outgoing.end();
  record((await status) === 200);
}

async function reload(turn) {
  const extra = { a2a: { ...settings.a2a, agents: { ...settings.a2a.agents, [`extra${turn}`]: {} } } };
  writeFileSync(configFile, turn % 4 === 3 ? "a2a: [" : stringify({ ...settings, ...extra }));
  counts.reloads++;
}

async function restart(index, signal) {
  await replicas[index].stop(signal);
  // A process cannot start on the broken file that every fourth reload leaves.
  const again = () => startWaybill([...config, "--listen", replicas[index].listen]).catch(() => sleep(500).then(again));
  replicas[index] = await again();
  await sleep(2000);
}

async function outage(cause) {
  outageUntil = Number.POSITIVE_INFINITY;
  await cause();
  outageUntil = Date.now() + 6000;
}

const rollBoth = () => restart(0, "SIGTERM").then(() => restart(1, "SIGTERM"));
const kill = () => outage(() => restart(1, "SIGKILL"));
const freeze = () =>
  outage(async () => {
    replicas[1].child.kill("SIGSTOP");
    await sleep(8000);
    replicas[1].child.kill("SIGCONT");
  });

// Replica 0 lives on after the first fifth, so that its memory can be followed.
const EVENTS = [
  [0.05, "rolling restart", rollBoth],
  [0.12, "rolling restart", rollBoth],
  ...[0.25, 0.55].flatMap((at) => [
    [at, "kill -9", kill],
    [at + 0.1, "a stopped process", freeze],
    [at + 0.2, "restart of one replica", () => restart(1, "SIGTERM")],
  ]),
];

const memory = [];
await Promise.all([
  ...Array.from({ length: 8 }, (_, client) => repeat(1, (turn) => ordinary(turn + client * 31))),
  ...[false, false, true, true].map((vanish) => repeat(100, () => slowUpload(vanish))),
  repeat(3000, reload),
  repeat(1000, async () => elapsed() > 0.4 && memory.push(memoryMb(replicas[0].child.pid, "VmRSS"))),
  (async () => {
    for (const [at, title, event] of EVENTS) {
      await sleep(Math.max(0, (at - elapsed()) * duration));
      progress(`${Math.round(elapsed() * 100)}%: ${title}; ${JSON.stringify(counts)}`);
      await event();
    }
  })(),
]);

// The heap fills and is collected in cycles, so peaks compare and single readings do not.
const third = Math.floor(memory.length / 3);
const [early, late] = [memory.slice(0, third), memory.slice(-third)].map((samples) => Math.max(...samples));
console.log(
  `${machine()}; ${minutes} minutes; ${JSON.stringify(counts)}; memory ${Math.round(early)} MB, then ${Math.round(late)} MB`,
);
printTargets([
  ["Wrong or missing labels", counts.wrongLabels, "at most", 0],
  ["Failed requests outside kill -9 and a stopped process", counts.failedWhenHealthy, "at most", 0],
  ["Peak memory in the last fifth, over the third fifth", late / early, "at most", 1.1],
]);
process.exit(counts.wrongLabels + counts.failedWhenHealthy > 0 || counts.arrived === 0 ? 1 : 0);
