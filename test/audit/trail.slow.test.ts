// The trail loses no row while the process lives.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { until } from "../harness/processes.js";
import { AGENT, approvalSettings, steps } from "../support/approvals.js";
import { startGate, startPuppet } from "../support/gate.js";
import { send, toolCall } from "../support/http.js";
import { hold, query, startFlakyLink, startPostgres } from "../support/postgres.js";
import { metricsOf } from "../support/stack.js";

const path = "/mcp/control-plane";
const RESULT = { content: [{ type: "text", text: "Done." }] };
const puppet = await startPuppet();
const postgres = await startPostgres();
afterAll(postgres.stop);

const finish = (response) =>
  response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id: 1, result: RESULT }));

async function start(settings = {}) {
  puppet.requests.length = 0;
  puppet.answer = (_, response) => finish(response);
  const gate = await startGate({ ...approvalSettings(puppet.url), ...settings });
  onTestFinished(async () => void (await gate.stop()));
  return gate;
}

/** Makes `count` calls, which stay at the backend until the result is called. That gives their replies. */
async function running(count, call) {
  const { answer } = puppet;
  const held = [];
  const replies = [];
  puppet.answer = (_, response) => held.push(response);
  while (replies.length < count) {
    replies.push(...Array.from({ length: Math.min(100, count - replies.length) }, call));
    await until("the calls to arrive", () => held.length === replies.length);
  }
  puppet.answer = answer;
  return () => {
    held.forEach(finish);
    return Promise.all(replies);
  };
}

const emptyBacklog = (gate) =>
  until("an empty backlog", async () => (await metricsOf(gate.waybill)).waybill_audit_backlog_rows === 0);

const outcomesIn = async (url) =>
  (await query(url, "select outcome from audit where event = 'outcome'")).map(({ outcome }) => outcome);

test("2,000 calls that end at once on SQLite all get their rows", async () => {
  const gate = await start();
  const request = { path, headers: await gate.bearer(AGENT), body: toolCall("restart_deploy") };
  const end = await running(2000, () => send(gate.envoy.url, request));
  expect((await end()).filter(({ status }) => status !== 200)).toEqual([]);
  await gate.waybill.stop("SIGTERM");
  const rows = (await gate.audit()).map(({ event, outcome }) => `${event} ${outcome}`);
  expect(rows).toEqual([...Array(2000).fill("call null"), ...Array(2000).fill("outcome ok")]);
});

test("a connection that is cut as the outcome commits neither loses nor doubles it", async () => {
  const url = await postgres.database();
  const link = await startFlakyLink(url);
  const gate = await start({ store: link.url });
  const { approved, redeem } = steps(gate);
  const id = await approved();
  const end = await running(1, () => redeem(id));
  link.loseCommitOf("Done.");
  expect(await end()).toMatchObject([{ json: { result: RESULT } }]);
  await emptyBacklog(gate);
  expect([link.cuts, await outcomesIn(url)]).toEqual([1, ["ok"]]);
  expect([(await redeem(id)).json.result, puppet.requests.length]).toMatchObject([RESULT, 1]);
});

test("a result reaches its client during an outage, and its row and stored reply follow", async () => {
  const url = await postgres.database();
  const gate = await start({ store: url });
  const { approved, redeem } = steps(gate);
  const id = await approved();
  const end = await running(1, () => redeem(id));
  await postgres.stop();
  const replies = await end().finally(postgres.start);
  expect(replies).toMatchObject([{ json: { result: RESULT } }]);
  await until("the row", async () => (await outcomesIn(url)).length > 0);
  await emptyBacklog(gate);
  expect(await outcomesIn(url)).toEqual(["ok"]);
  expect([(await redeem(id)).json.result, puppet.requests.length]).toMatchObject([RESULT, 1]);
});

test("a full backlog refuses new audited calls, and every call that ran gets its row", async () => {
  const url = await postgres.database();
  // A row of 256 KiB, so that few calls fill the backlog.
  const values = Object.fromEntries(Array.from({ length: 64 }, (_, n) => [`field${n}`, "x".repeat(4000)]));
  const { mcp } = approvalSettings(puppet.url);
  mcp.servers["control-plane"].tools.get_deploy.audit = Object.keys(values);
  const gate = await start({ store: url, mcp });
  const { approved, redeem } = steps(gate);
  const id = await approved();
  const headers = await gate.bearer(AGENT);
  const call = (name) => send(gate.envoy.url, { path, headers, body: toolCall(name, values) });

  await query(url, "alter table audit rename to away");
  let ran = 0;
  while (ran < 200 && (await call("get_deploy")).status === 200) ran++;
  expect((await metricsOf(gate.waybill)).waybill_audit_backlog_full).toBe(1);
  for (const refusal of [await call("get_deploy"), await call("restart_deploy"), await redeem(id)]) {
    expect(refusal).toMatchObject({ status: 503, body: expect.stringContaining("store_unavailable") });
  }
  expect(puppet.requests).toHaveLength(ran);

  await query(url, "alter table away rename to audit");
  await emptyBacklog(gate);
  expect(await query(url, "select 1 from audit where event = 'call'")).toHaveLength(ran);
  expect((await redeem(id)).json.result).toEqual(RESULT);
});

/** A gate that has been told to stop while a locked table keeps three rows in its backlog. */
async function stoppingWithBacklog() {
  const url = await postgres.database();
  const gate = await start({ store: url, shutdown: { delay: "0s", timeout: "1s" } });
  const end = await running(3, () => gate.as(AGENT, { path, body: toolCall("restart_deploy") }));
  const unlock = await hold(url, "lock table audit");
  await end();
  await gate.waybill.line({ msg: "the store is unavailable" });
  gate.waybill.child.kill("SIGTERM");
  return { url, unlock, waybill: gate.waybill };
}

test("SIGTERM waits for the backlog", async () => {
  const { url, unlock, waybill } = await stoppingWithBacklog();
  await query(url, "select pg_sleep(1.5)");
  expect(waybill.child.exitCode).toBeNull();
  await unlock();
  expect(await waybill.exited).toEqual([0, null]);
  expect(await outcomesIn(url)).toEqual(["ok", "ok", "ok"]);
});

test("if the store stays away, the process still ends, and says how many rows are lost", async () => {
  const { unlock, waybill } = await stoppingWithBacklog();
  await waybill.exited;
  await unlock();
  expect(JSON.stringify(waybill.lines)).toContain("3 audit rows could not be written");
});
