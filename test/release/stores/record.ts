// Has a release write both stores, through its own test stack, and saves them. See README.md.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { scratchPath, until } from "../../harness/processes.js";
import { rpc, toolCall } from "../../support/http.js";
import { startPostgres } from "../../support/postgres.js";
import { CENTURY, DECIDER, inSession, OWNER, pathOf, RECEIVER, STRANGER, settingsFor } from "./setup.js";

const [checkout, release] = process.argv.slice(2);
const fromRelease = (name) => import(resolve(checkout, "test/support", name));
const { startGate, startPuppet } = await fromRelease("gate.ts");
const { steps } = await fromRelease("approvals.ts");
const { waybill } = await fromRelease("cli.ts");

const CONTEXT = {
  traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
  baggage: "incident.id=inc_1",
};

const puppet = await startPuppet();
/** It takes no notice, so they all stay in the store. */
const receiver = await startPuppet();
receiver.answer = (_, response) => response.writeHead(503).end();
const env = { RECEIVER_URL: receiver.url, RECEIVER_KEY: Buffer.alloc(32).toString("base64") };

function answerWith(result) {
  puppet.answer = (_, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result }));
}

/** The call's stream ends with an event id and no result. */
function suspend() {
  puppet.answer = (_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end("id: first\ndata:\n\n");
}

async function useTasks(gate) {
  const call = (who, method, params) =>
    gate.as(who, { path: "/a2a/weather", headers: CONTEXT, body: rpc(method, params) });
  const task = (name) => ({ id: `task-${name}`, contextId: `context-${name}`, status: { state: 1 } });
  for (const who of [OWNER, STRANGER]) {
    answerWith({ task: task(who.tenant) });
    await call(who, "SendMessage", { message: { messageId: `message-${who.tenant}` } });
  }
  await call(STRANGER, "GetTask", { id: "task-acme" });
  answerWith({ tasks: [task("acme")], nextPageToken: "second-page" });
  return (await call(OWNER, "ListTasks", {})).json.result.nextPageToken;
}

async function useTools(gate) {
  const call = (name, values) =>
    gate.as(OWNER, { path: "/mcp/control-plane", headers: CONTEXT, body: toolCall(name, values) });
  answerWith({ content: [], structuredContent: { limits: { cpu: 0.5, zones: ["a", null] } } });
  await call("get_deploy", { deployId: "dep_847", note: 'It\'s "naïve" \\ 日本語\n🚀' });
  await call("restart_deploy", {});
}

/** Gives the id of each approval, by the state that it is left in. */
async function useApprovals(gate) {
  const { ask, decide, redeem } = steps(gate);
  const decisions = {
    pending: [],
    approved: ["approve"],
    denied: ["deny"],
    revoked: ["approve", "revoke"],
    expired: ["approve"],
    spent: ["approve"],
    lost: ["approve"],
    failed: ["approve"],
    returned: ["approve"],
    suspended: ["approve"],
    killed: ["approve"],
  };
  const ids = {};
  for (const [state, made] of Object.entries(decisions)) {
    const tool = state === "expired" ? "quick" : "rollback_deploy";
    ids[state] = (await ask({ tool, arguments: { state }, incidentId: "inc_1" }, OWNER)).json.approvalId;
    for (const decision of made)
      await decide(
        ids[state],
        decision,
        { ...DECIDER, name: "Дежурный" },
        decision === "approve" ? undefined : "Not today.",
      );
  }
  const use = (state, headers = {}) => redeem(ids[state], { who: OWNER, values: { state }, headers });
  answerWith({ content: [{ type: "text", text: "Rolled back." }] });
  await use("spent");
  await use("spent");
  puppet.answer = (_, response) => response.writeHead(500).end();
  await use("lost");
  answerWith({ isError: true, content: [{ type: "text", text: "No such revision." }] });
  await use("failed");
  puppet.answer = (_, response) => response.writeHead(404).end();
  await use("returned", inSession("ended"));
  suspend();
  await use("suspended", inSession("suspended"));
  await new Promise((resolve) => {
    puppet.answer = resolve;
    use("killed").catch(() => {});
  });
  return ids;
}

async function prune(store) {
  const gate = await startGate(settingsFor(puppet.url, store, { gate: { keepAuditFor: "1s" } }));
  await useTools(gate);
  await until("the pruning", async () => (await gate.audit()).every(({ event }) => event === "pruned"));
  await gate.stop();
}

/** Leaves a call whose wait to be resumed will be long over. */
async function abandonCall(store) {
  const gate = await startGate(settingsFor(puppet.url, store));
  suspend();
  await gate.as(OWNER, { path: "/mcp/control-plane", headers: inSession("overdue"), body: toolCall("restart_deploy") });
  await gate.stop();
}

async function record(name, store, dump) {
  await prune(store);
  const settings = settingsFor(puppet.url, store, { gate: { resumeWithin: CENTURY }, notify: [RECEIVER] });
  const gate = await startGate(settings, { env });
  const pageToken = await useTasks(gate);
  await useTools(gate);
  const approvals = await useApprovals(gate);
  // For the last row, and for the short approval to expire.
  await setTimeout(1500);
  await gate.stop();
  await abandonCall(store);
  mkdirSync(pathOf(release), { recursive: true });
  const save = (ending, text) => writeFileSync(pathOf(`${release}/${name}${ending}`), text);
  const audit = async (...flags) => (await waybill(["audit", "--config", gate.configFile, ...flags])).stdout;
  save("-audit.txt", await audit());
  save("-audit-json.txt", await audit("--json"));
  save(".json", `${JSON.stringify({ pageToken, approvals }, null, 2)}\n`);
  save(".sql", dump());
}

const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" });

const file = scratchPath("waybill.db");
await record("sqlite", file, () => output("sqlite3", file, ".dump"));

const postgres = await startPostgres();
const url = await postgres.database();
await record("postgres", url, () => {
  const dump = output(join(process.env.POSTGRES_BIN, "pg_dump"), "--inserts", "--no-owner", url);
  // Comments, and commands that only psql knows.
  return dump.replace(/^(--.*|\\.*|)\n/gm, "");
});
await postgres.stop();
