// Blocks on two replicas with PostgreSQL, whose callers a recipe verifies: approvals, races and outages.
import { promisify } from "node:util";
import { Client, credentials } from "@grpc/grpc-js";
import { service as health } from "grpc-health-check";
import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ANY_PORT, envoyConfig, replicaFlags, startEnvoy, startWaybill, until } from "../harness/processes.js";
import { AGENT, APPROVER, ASKING, approvalSettings, DONE, steps, textIn } from "../support/approvals.js";
import { blocksOf } from "../support/blocks.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc, send, toolCall } from "../support/http.js";
import { query, startPostgres } from "../support/postgres.js";
import { metricsOf } from "../support/stack.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let store: string;
let puppet: Awaited<ReturnType<typeof startPuppet>>;
let gate: Gate;
let step: ReturnType<typeof steps>;
let blocks: ReturnType<typeof blocksOf>;

beforeAll(async () => {
  [postgres, puppet] = await Promise.all([startPostgres(), startPuppet()]);
  puppet.answer = DONE;
  store = await postgres.database();
  gate = await startGate({ ...approvalSettings(puppet.url), store }, { replicas: 2 });
  step = steps(gate);
  blocks = blocksOf(gate.configFile);
});

/** A block as the command stores it, but with no new revision, so no gate has it in memory. */
async function whileStored(fields: object, check: () => Promise<unknown>) {
  const row = { id: "blk_test", revision: -1, set_by: "test", set_at: 0, ...fields };
  await query(store, "insert into blocks select * from json_populate_record(null::blocks, $1)", [row]);
  await check().finally(() => query(store, "delete from blocks where id = 'blk_test'"));
}

const REQUESTER = { sub: "planner", tenant: "acme", jti: "asking", act: { sub: "planner-host" } };
const DECIDER = { ...APPROVER, jti: "deciding", act: { sub: "chat-bot" } };
const EXECUTOR = { ...AGENT, jti: "calling", act: { sub: "runner" } };
let deploys = 0;

async function asked() {
  const values = { deployId: `dep_${++deploys}` };
  const { approvalId: id } = (await step.ask({ arguments: values, executor: AGENT.sub }, REQUESTER)).json;
  return { id, redeem: async () => textIn(await step.redeem(id, { who: EXECUTOR, values })) };
}

async function approved() {
  const approval = await asked();
  expect((await step.decide(approval.id, "approve", DECIDER)).status).toBe(200);
  return approval;
}

const read = (who) => ({ path: "/mcp/control-plane", body: toolCall("get_deploy"), headers: who });
const statusOf = async (sub) => (await send(gate.envoy.url, read(await gate.bearer({ sub, tenant: "acme" })))).status;

describe("approvals", () => {
  test("a blocked approver decides nothing, and what they approved waits until the block is lifted", async () => {
    const [pending, given] = [await asked(), await approved()];
    const { id, gates } = await blocks.json("block", "--caller", APPROVER.sub, "--reason", "laptop stolen");
    expect(gates).toEqual({ taken: 2, known: 2 });
    for (const decision of ["approve", "deny", "revoke"]) {
      expect(await step.decide(pending.id, decision)).toMatchObject({
        status: 403,
        json: { error: { reason: "blocked" } },
      });
    }
    const page = await gate.as(APPROVER, {
      path: `/approvals/${pending.id}/approve`,
      headers: { accept: "text/html" },
    });
    expect(String(page.body)).toMatch(/Nothing was decided.*has blocked you/s);
    expect((await gate.as(APPROVER, { verb: "GET", path: "/approvals" })).status).toBe(403);
    const direct = await send(`http://${gate.waybill.ready.approvals}`, {
      path: "/mcp",
      body: toolCall("request_approval", ASKING),
      headers: { ...(await gate.bearer(APPROVER)), accept: "application/json, text/event-stream" },
    });
    expect(String(direct.body)).toContain("blocked: ");
    expect(await given.redeem()).toMatch(/^approval_blocked: (?!.*laptop)/);
    expect(puppet.requests).toEqual([]);

    await blocks.json("unblock", id);
    expect((await step.get(pending.id)).status).toBe("pending");
    expect(await given.redeem()).toBe("Done.");
  });

  test.each([
    ...[REQUESTER, DECIDER, EXECUTOR].flatMap(({ sub, jti, act }) => [
      { caller: sub },
      { token: jti },
      { caller: act.sub },
    ]),
    { caller: DECIDER.sub, name: "control-plane", tool: "rollback_deploy" },
    { name: "control-plane" },
  ])("none is spent or replayed under a block on %j", async (block) => {
    const { redeem } = await approved();
    const before = puppet.requests.length;
    const expectHeld = () => whileStored(block, async () => expect(await redeem()).toMatch(/^approval_blocked/));
    await expectHeld();
    expect(await redeem()).toBe("Done.");
    await expectHeld();
    expect(puppet.requests.length).toBe(before + 1);
  });

  test.each([
    { caller: DECIDER.sub, name: "staging" },
    { caller: DECIDER.sub, name: "control-plane", tool: "get_deploy" },
    { caller: DECIDER.sub, issuer: "https://another.example" },
    { caller: DECIDER.sub, token: REQUESTER.jti },
    { caller: DECIDER.sub, expires_at: 1 },
  ])("a block on %j does not count", (block) =>
    whileStored(block, async () => expect(await (await approved()).redeem()).toBe("Done.")),
  );

  test("an open approval that a block holds back says so, in the API and on the page", async () => {
    const [pending, given, denied] = [await asked(), await approved(), await asked()];
    await step.decide(denied.id, "deny");
    const other = (await step.ask()).json.approvalId;
    const read = (path, headers = {}) => gate.as(APPROVER, { verb: "GET", path, headers });
    const page = async (path) => String((await read(path, { accept: "text/html" })).body);
    await whileStored({ caller: REQUESTER.act.sub }, async () => {
      const { approvals } = (await read("/approvals")).json;
      const marked = approvals.filter(({ blocked }) => blocked).map(({ approvalId }) => approvalId);
      const ours = [pending.id, given.id, denied.id, other];
      expect(ours.filter((id) => marked.includes(id))).toEqual([pending.id, given.id]);
      expect(await step.get(given.id, AGENT)).toMatchObject({ status: "approved", blocked: true });
      expect(await page(`/approvals/${pending.id}`)).toMatch(
        /Needs a decision, but held back.*It can run once the block/s,
      );
      expect(await page("/approvals")).toContain("Approved, but held back by a block");
    });
    expect(await step.get(given.id)).not.toHaveProperty("blocked");
  });

  test("a block on a server stops no denial, and one on a person at that server does", async () => {
    const { id } = await asked();
    const deny = async () => (await step.decide(id, "deny")).status;
    await whileStored({ caller: APPROVER.sub, name: "control-plane" }, async () => expect(await deny()).toBe(403));
    expect((await gate.audit("--approval", id)).map(({ event }) => event)).toEqual(["approval_requested"]);
    await whileStored({ name: "control-plane" }, async () => expect(await deny()).toBe(200));
  });

  test("a decision and a spend wait for a block that is being set, and then obey it", async () => {
    const [pending, given] = [await asked(), await approved()];
    // The command's transaction, held just before it commits.
    const setting = new pg.Client(store);
    await setting.connect();
    await setting.query(`begin; select pg_advisory_xact_lock(hashtext('waybill blocks'));
      insert into blocks (id, revision, caller, set_by, set_at) values ('blk_race', -1, '${APPROVER.sub}', 'test', 0)`);
    const racing = Promise.all([step.decide(pending.id, "approve"), given.redeem()]);
    await until(
      "both to wait",
      async () => (await query(store, "select 1 from pg_locks where not granted")).length === 2,
    );
    await setting.query("commit");
    expect(await racing).toMatchObject([{ status: 403 }, expect.stringMatching(/^approval_blocked/)]);
    await setting.query("delete from blocks where id = 'blk_race'").finally(() => setting.end());
  });
});

async function healthOf(address) {
  const client = new Client(String(address), credentials.createInsecure());
  const { path, requestSerialize, responseDeserialize } = health.Check;
  const check = promisify(client.makeUnaryRequest.bind(client, path, requestSerialize, responseDeserialize));
  return (await check({ service: "" }).finally(() => client.close())).status;
}

test("a running replica keeps its blocks through an outage, and a new one is not ready until it has read them", async () => {
  await blocks.json("block", "--caller", "bob");
  await postgres.stop();
  const age = async (waybill) => (await metricsOf(waybill)).waybill_gate_blocks_age_seconds;
  await until("stale blocks", async () => (await age(gate.waybill)) > 1.5);
  const readiness = async ({ admin }) => (await fetch(`${admin}/readyz`)).status;
  expect(await readiness(gate.waybill)).toBe(200);
  for (const _ of gate.waybills) expect(await statusOf("bob")).toBe(403);
  expect(await blocks.run("block", "--caller", "eve")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^store: cannot be read/),
  });

  const late = await startWaybill(["--config", gate.configFile]);
  expect(await readiness(late)).toBe(503);
  expect([await healthOf(late.ready.gate), await healthOf(late.listen)]).toEqual(["NOT_SERVING", "SERVING"]);
  // An Envoy that makes no health checks sends it calls all the same.
  const bootstrap = parse(envoyConfig(["--config", gate.configFile, "--listener", ANY_PORT, ...replicaFlags(late)]));
  for (const cluster of bootstrap.static_resources.clusters) delete cluster.health_checks;
  const envoy = await startEnvoy(JSON.stringify(bootstrap));
  const ping = () => send(envoy.url, { path: "/mcp/control-plane", body: rpc("ping") });
  const refused = await ping();
  expect([refused.status, String(refused.body)]).toEqual([503, expect.stringContaining("store is down")]);

  await postgres.start();
  await until("readiness", async () => (await readiness(late)) === 200);
  await late.line({ msg: "the gate has read the blocks, and passes calls" });
  expect(await healthOf(late.ready.gate)).toBe("SERVING");
  expect((await metricsOf(late)).waybill_gate_blocks).toBe(1);
  expect((await ping()).status).toBe(200);

  await late.stop("SIGTERM");
  gate.waybills[1].child.kill("SIGSTOP");
  const { stdout, stderr } = await blocks.run("block", "--name", "staging");
  expect(stdout).toContain("Taken by 1 of 2 gates.");
  expect(stderr).toContain(`at ${gate.waybills[1].ready.gate} (last seen`);
});
