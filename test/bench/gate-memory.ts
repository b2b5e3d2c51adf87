// Waybill's peak memory at the default limits, under mixes of large uploads and large replies that all come at once.
import { createServer, request } from "node:http";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { exitOnSignal, scratchPath, serve } from "../harness/processes.js";
import { startAccessStack } from "../support/access-stack.js";
import { rpc, send, toolCall } from "../support/http.js";
import { body, MIB, SHAPES } from "./bodies.js";
import { machine, memoryMb, printTable, printTargets, progress, round } from "./figures.js";
import { toolDefinitions } from "./tools.js";

const { values: flags } = parseArgs({
  options: { rounds: { type: "string", default: "3" }, only: { type: "string", default: "" } },
});

const CHART_LIMIT_MIB = 768;
const LARGE = 15.7 * MIB;
const APPROVALS_AUDIENCE = "waybill-approvals";

const replyWith = (result) => `{"jsonrpc":"2.0","id":1,"result":${result}}`;
/** The audited field comes last, so all of the result has to be read. */
const resultOf = (size) =>
  replyWith(`{"structuredContent":{"log":${SHAPES.text(size)},"evidenceId":"ev_1"},"content":[]}`);
const tools = toolDefinitions(20_000);
const json = (text) => ({ headers: { "content-type": "application/json" }, bytes: Buffer.from(text) });

/** Its ids come last, so all of it has to be held. */
const taskOf = (size) => json(replyWith(`{"task":{"artifacts":[${SHAPES.text(size)}],"id":"t","contextId":"c"}}`));

/** By the query of the call. */
const REPLIES = {
  small: json(resultOf(100)),
  result: json(resultOf(LARGE)),
  approved: json(resultOf(1.9 * MIB)),
  event: { headers: { "content-type": "text/event-stream" }, bytes: Buffer.from(`data: ${resultOf(LARGE)}\n\n`) },
  gzip: {
    headers: { "content-type": "application/json", "content-encoding": "gzip" },
    bytes: gzipSync(resultOf(LARGE)),
  },
  list: json(replyWith(JSON.stringify({ tools }))),
  task: taskOf(LARGE),
  largest: taskOf(62 * MIB),
};
const UPLOAD = body(14 * MIB);

const calling = (reply, sent = toolCall("get_deploy")) => ({ path: `/mcp/bench?${reply}`, sent });
const messaging = (reply) => ({ path: `/a2a/bench?${reply}`, sent: rpc("SendMessage", { message: {} }) });
const CALLS = {
  results: async () => calling("result"),
  events: async () => calling("event"),
  gzipped: async () => calling("gzip"),
  uploads: async () => calling("small", UPLOAD),
  lists: async () => calling("list", rpc("tools/list")),
  tasks: async () => messaging("task"),
  "largest tasks": async () => messaging("largest"),
  approved: async (stack) => calling("approved", toolCall("rollback", await approve(stack))),
};

const MIXES = [
  { results: 8 },
  { results: 8, uploads: 6 },
  { results: 32, uploads: 24 },
  { events: 8, gzipped: 16, uploads: 6 },
  { lists: 12, tasks: 12, uploads: 6 },
  { "largest tasks": 3, uploads: 12 },
  { results: 6, events: 6, gzipped: 6, lists: 6, tasks: 6, approved: 12, uploads: 12 },
];

async function startBackend() {
  const backend = { url: "", ran: new Set() };
  const server = createServer((incoming, response) => {
    incoming.resume().on("end", () => {
      backend.ran.add(incoming.headers["x-call"]);
      const { headers, bytes } = REPLIES[incoming.url.split("?")[1]];
      response.writeHead(200, headers).end(bytes);
    });
  });
  backend.url = await serve(server.unref());
  return backend;
}

const configFor = ({ url }) => ({
  gate: {},
  store: scratchPath("waybill.db"),
  approvals: { audience: APPROVALS_AUDIENCE },
  mcp: {
    servers: {
      bench: {
        url: `${url}/mcp`,
        tools: {
          get_deploy: { access: "read", audit: ["evidenceId"] },
          rollback: { approval: { role: "approver" } },
          ...Object.fromEntries(tools.slice(0, 100).map(({ name }) => [name, "read"])),
        },
      },
    },
  },
  a2a: { agents: { bench: { url: `${url}/a2a` } } },
  access: { bots: { who: { sub: "bot" }, mcp: { bench: "write" }, a2a: { bench: "write" } } },
});

let approvals = 0;

async function approve({ envoy, signer }) {
  async function post(claims, path, sent?) {
    const headers = { authorization: `Bearer ${await signer.token({ aud: APPROVALS_AUDIENCE, ...claims })}` };
    const reply = await send(envoy.url, { path, headers, body: sent });
    if (reply.status >= 300) throw new Error(`${path} failed: ${reply.body}`);
    return JSON.parse(reply.body);
  }
  const asking = { server: "bench", tool: "rollback", arguments: { n: ++approvals }, reason: "A benchmark." };
  const { approvalId } = await post({ sub: "bot" }, "/approvals", JSON.stringify(asking));
  await post({ sub: "on-call", roles: ["approver"] }, `/approvals/${approvalId}/approve`);
  return { ...asking.arguments, approvalId };
}

/** Whether the client got a whole reply that ends in no error of the gateway's. It keeps only the reply's end. */
function isAnswered(url, headers, sent): Promise<boolean> {
  return new Promise((resolve) => {
    const outgoing = request(url, { method: "POST", headers, agent: false }, (incoming) => {
      let end = "";
      incoming.on("data", (chunk) => {
        end = (end + chunk.subarray(-1000)).slice(-1000);
      });
      incoming.on("error", () => {});
      incoming.on("close", () => resolve(incoming.complete && incoming.statusCode === 200 && !end.includes('"error"')));
    });
    outgoing.on("error", () => resolve(false)).end(sent);
  });
}

async function runMix(mix) {
  const backend = await startBackend();
  const stack = await startAccessStack({ config: () => configFor(backend) });
  const counts = { answered: 0, refused: 0, lost: 0 };
  for (let turn = 0; turn < Number(flags.rounds); turn++) {
    const calls = [];
    for (const [kind, count] of Object.entries(mix)) {
      for (let index = 0; index < count; index++) calls.push(await CALLS[kind](stack));
    }
    const make = async ({ path, sent }, index) => {
      const id = `${turn} ${index}`;
      const bearer = await stack.signer.bearer(path.split("?")[0], { sub: "bot" });
      const headers = { ...bearer, "content-type": "application/json", "x-call": id };
      const answered = await isAnswered(stack.envoy.url + path, headers, sent);
      if (backend.ran.has(id)) counts[answered ? "answered" : "lost"]++;
      else counts.refused++;
    };
    await Promise.all(calls.map(make));
  }
  const peakMib = (memoryMb(stack.waybill.child.pid) * 1e6) / MIB;
  await stack.stop();
  return { ...counts, peakMib };
}

exitOnSignal();
const rows = [];
for (const mix of MIXES) {
  const title = Object.entries(mix)
    .map(([kind, count]) => `${count} ${kind}`)
    .join(", ");
  if (!new RegExp(flags.only).test(title)) continue;
  progress(title);
  rows.push({ title, ...(await runMix(mix)) });
}

console.log(machine());
printTable(
  ["At once", "Peak MiB", "Answered", "Refused before they ran", "Lost after they ran"],
  rows.map(({ title, peakMib, answered, refused, lost }) => [title, round(peakMib), answered, refused, lost]),
);
printTargets([
  ["Peak MiB in the worst mix", Math.max(...rows.map(({ peakMib }) => peakMib)), "at most", CHART_LIMIT_MIB],
  ["Replies lost after the call ran", rows.reduce((sum, { lost }) => sum + lost, 0), "at most", 0],
]);
process.exit(0);
