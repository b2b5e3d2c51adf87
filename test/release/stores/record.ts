// Has a release write both stores, through its own test stack, and saves them. See README.md.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { scratchPath } from "../../harness/processes.js";
import { rpc, toolCall } from "../../support/http.js";
import { startPostgres } from "../../support/postgres.js";
import { DECIDER, OWNER, pathOf, STRANGER, settingsFor } from "./setup.js";

const fromRelease = (name) => import(resolve(process.argv[2], "test/support", name));
const { startGate, startPuppet } = await fromRelease("gate.ts");
const { steps } = await fromRelease("approvals.ts");
const { waybill } = await fromRelease("cli.ts");

const CONTEXT = {
  traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
  baggage: "incident.id=inc_1",
};

const puppet = await startPuppet();

function answerWith(result) {
  puppet.answer = (_, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result }));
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
  };
  const ids = {};
  for (const [state, made] of Object.entries(decisions)) {
    const tool = state === "expired" ? "quick" : "rollback_deploy";
    ids[state] = (await ask({ tool, arguments: { state }, incidentId: "inc_1" }, OWNER)).json.approvalId;
    for (const decision of made) await decide(ids[state], decision, DECIDER);
  }
  const use = (state) => redeem(ids[state], { who: OWNER, values: { state } });
  answerWith({ content: [{ type: "text", text: "Rolled back." }] });
  await use("spent");
  await use("spent");
  puppet.answer = (_, response) => response.writeHead(500).end();
  await use("lost");
  return ids;
}

async function record(name, store, dump) {
  const gate = await startGate(settingsFor(puppet.url, store));
  const pageToken = await useTasks(gate);
  await useTools(gate);
  const approvals = await useApprovals(gate);
  // For the last row, and for the short approval to expire.
  await setTimeout(1500);
  await gate.stop();
  const audit = async (...flags) => (await waybill(["audit", "--config", gate.configFile, ...flags])).stdout;
  writeFileSync(pathOf(`${name}-audit.txt`), await audit());
  writeFileSync(pathOf(`${name}-audit-json.txt`), await audit("--json"));
  writeFileSync(pathOf(`${name}.json`), `${JSON.stringify({ pageToken, approvals }, null, 2)}\n`);
  writeFileSync(pathOf(`${name}.sql`), dump());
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
