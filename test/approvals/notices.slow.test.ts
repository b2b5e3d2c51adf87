// Notices, retention and the feed of the trail, on both stores.

import { setTimeout } from "node:timers/promises";
import pg from "pg";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { scratchFile, scratchPath, startWaybill, until } from "../harness/processes.js";
import { APPROVER, ARGUMENTS, answering, approvalSettings, DONE, steps, textIn } from "../support/approvals.js";
import { waybill } from "../support/cli.js";
import { startGate, startPuppet } from "../support/gate.js";
import { query, startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { querySqlite } from "../support/sqlite.js";
import { metricsOf } from "../support/stack.js";

const [puppet, postgres] = [await startPuppet(), await startPostgres()];
afterAll(postgres.stop);

async function start(store, approvals = {}) {
  puppet.answer = DONE;
  const settings = approvalSettings(puppet.url, approvals);
  const gate = await startGate({ ...settings, store });
  onTestFinished(async () => void (await gate.stop()));
  return gate;
}

async function feed({ configFile }, after) {
  const { code, stdout, stderr } = await waybill([
    "audit",
    "--config",
    configFile,
    "--jsonl",
    "--after",
    String(after),
  ]);
  return { code, stderr, rows: (stdout.match(/.+/g) ?? []).map((line) => JSON.parse(line)) };
}

describe.each([
  ["SQLite", async () => scratchPath("waybill.db"), querySqlite],
  ["PostgreSQL", () => postgres.database(), query],
])("on %s", (_, newStore, select) => {
  test("each step is told of once, with the link, and a receiver that hangs delays nothing", async () => {
    const [plain, full, slack, silent] = await Promise.all([
      startReceiver(),
      startReceiver(),
      startPuppet(),
      startReceiver(),
    ]);
    silent.answer = () => {};
    const notify = [
      silent.destination,
      plain.destination,
      { ...full.destination, arguments: true },
      { url: { file: scratchFile("url", slack.url) }, format: "slack" },
    ];
    const gate = await start(await newStore(), { notify });
    const step = steps(gate);
    const { approvalId, url } = (await step.ask()).json;
    await step.ask();
    expect((await metricsOf(gate.waybill)).waybill_approvals_pending).toBe(1);
    await step.decide(approvalId, "approve");
    puppet.answer = answering({ result: { isError: true, content: [{ type: "text", text: "No dep_847." }] } });
    await step.redeem(approvalId);
    await step.redeem(approvalId);
    await step.decide((await step.ask()).json.approvalId, "deny", APPROVER, "Once is enough.");

    await plain.next("approval.denied", { decisionReason: "Once is enough." });
    expect(plain.notices().map(({ type }) => type.slice(9))).toEqual([
      "requested",
      "approved",
      "ran",
      "requested",
      "denied",
    ]);
    expect(await plain.next("approval.ran")).toMatchObject({
      approvalId,
      url,
      outcome: "tool_error",
      approver: APPROVER.sub,
    });
    expect((await full.next("approval.requested")).arguments).toEqual(ARGUMENTS);
    await until("Slack's messages", () => slack.requests.length === 5);
    expect(JSON.parse(slack.requests[2].body).text).toBe(`Ran and failed: rollback_deploy on control-plane ${url}`);
    expect([...plain.requests, ...slack.requests].map(({ body }) => body).join()).not.toContain("dep_847");
    expect(silent.requests.length).toBeLessThan(3);
    expect((await metricsOf(gate.waybill)).waybill_approvals_pending).toBe(0);
  });

  test("a notice is sent again under its id, also after kill -9", async () => {
    const receiver = await startReceiver();
    receiver.answer = (_, response) => response.writeHead(500).end();
    const gate = await start(await newStore(), { notify: [receiver.destination] });
    await steps(gate).ask();
    await until(
      "two failures",
      async () => (await metricsOf(gate.waybill))['waybill_notices_total{result="failed"}'] === 2,
    );
    await gate.waybill.stop("SIGKILL");
    receiver.answer = (_, response) => response.end();
    const next = await startWaybill(["--config", gate.configFile]);
    onTestFinished(() => next.stop());
    await until("the delivery", async () => (await metricsOf(next))['waybill_notices_total{result="delivered"}'] === 1);
    expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  });

  test("old replies are dropped, and the trail is pruned and says so", async () => {
    const gate = await start(await newStore(), { keepRepliesFor: "1s" });
    const step = steps(gate);
    const approvalId = await step.approved();
    await step.redeem(approvalId);
    const { rows } = await feed(gate, 2);
    expect(rows.map(({ id, event }) => [id, event])).toEqual([
      [3, "approval_spent"],
      [4, "outcome"],
    ]);

    // The row that tells of a pruning is pruned in its turn, so another replica prunes once and is stopped.
    // The trail is append-only, so its rows cannot be backdated.
    await setTimeout(3000);
    const pruning = { ...gate.config, gate: { ...gate.config.gate, keepAuditFor: "3s" } };
    const pruner = await startWaybill(["--config", scratchFile("waybill.yaml", JSON.stringify(pruning))]);
    const unpruned = () => select(gate.config.store, "select 1 from audit where event <> 'pruned'");
    await until("the pruning", async () => (await unpruned()).length === 0);
    await pruner.stop();
    expect(await feed(gate, 4)).toMatchObject({ code: 0, stderr: "" });
    expect((await gate.audit()).at(-1).details.throughId).toBe(4);
    expect(await feed(gate, 2)).toMatchObject({ code: 1, stderr: expect.stringContaining("were pruned") });

    puppet.requests.length = 0;
    expect(textIn(await step.redeem(approvalId))).toMatch(
      /^approval_result_not_stored: The call has run.*ended as "ok"/,
    );
    expect(puppet.requests).toEqual([]);
  });
});

test("the feed waits for a row that has a lower id and commits later, and nobody else may delete one", async () => {
  const gate = await start(await postgres.database());
  const slow = new pg.Client(gate.config.store);
  await slow.connect();
  await slow.query("begin; insert into audit (time, event, target, operation) values (0, 'call', 'a', 'slow')");
  await steps(gate).ask();
  const reading = feed(gate, 0);
  const waits =
    "select 1 from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and backend_start > $1";
  const since = new Date();
  await until("the reader", async () => (await query(gate.config.store, waits, [since])).length > 0);
  await setTimeout(500);
  await slow.query("commit");
  expect((await reading).rows.map(({ id }) => id)).toEqual([1, 2]);
  await expect(slow.query("delete from audit")).rejects.toThrow("append-only");
  await slow.end();
});

test("a key that cannot sign stops the start", async () => {
  const notify = [{ url: "http://127.0.0.1:1", secret: { env: "KEY" } }];
  const settings = approvalSettings(puppet.url, {
    notify,
    listen: "127.0.0.1:0",
    issuer: "i",
    jwks: "http://127.0.0.1:1",
    audience: "a",
  });
  const file = scratchFile("waybill.yaml", JSON.stringify({ ...settings, gate: { listen: "127.0.0.1:0" } }));
  await expect(startWaybill(["--config", file], { KEY: "not base64!" })).rejects.toThrow("openssl rand -base64 32");
});
