// Stores that earlier releases wrote open whole.

import { readFileSync } from "node:fs";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { LATEST_VERSION } from "../../dist/store/migrations.js";
import { openStore } from "../../dist/store/store.js";
import { scratchFile, scratchPath, until } from "../harness/processes.js";
import { steps } from "../support/approvals.js";
import { waybill } from "../support/cli.js";
import { startGate, startPuppet } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { query, startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { querySqlite } from "../support/sqlite.js";
import {
  DECIDER,
  inSession,
  loadPostgres,
  loadSqlite,
  OWNER,
  RECEIVER,
  STRANGER,
  settingsFor,
  textOf,
} from "./stores/setup.js";

const puppet = await startPuppet();
const postgres = await startPostgres();
afterAll(postgres.stop);

async function start(store, more = {}, env = {}) {
  const gate = await startGate(settingsFor(puppet.url, store, more), { env });
  onTestFinished(async () => void (await gate.stop()));
  return gate;
}

function answerWith(result) {
  puppet.requests.length = 0;
  puppet.answer = (_, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result }));
}

const ENGINES = [
  { engine: "sqlite", loadFrom: async (folder) => loadSqlite(scratchPath("waybill.db"), folder), select: querySqlite },
  { engine: "postgres", loadFrom: async (folder) => loadPostgres(await postgres.database(), folder), select: query },
];

/** `rows` is the least that each table holds. */
const RELEASES = [
  { release: "fb6f059", folder: "", schema: 2, rows: { secrets: 1, owners: 6, approvals: 7, audit: 29 } },
  {
    release: "4a1d86c",
    folder: "4a1d86c/",
    schema: 4,
    rows: {
      secrets: 1,
      owners: 6,
      approvals: 11,
      audit: 46,
      notices: 25,
      prunings: 1,
      resumable_calls: 2,
      stream_events: 2,
    },
  },
];

const STORES = RELEASES.flatMap((release) => ENGINES.map((engine) => ({ ...release, ...engine })));

describe.each(STORES)("$release on $engine", ({ folder, schema, rows, engine, loadFrom, select }) => {
  const name = folder + engine;
  const load = () => loadFrom(folder);
  const { approvals, pageToken } = JSON.parse(textOf(`${name}.json`));

  test("every row survives the migration, and waybill audit prints the same before and after it", async () => {
    const store = await load();
    const config = scratchFile("waybill.yaml", JSON.stringify({ store, gate: {} }));
    const audit = async (...flags) => (await waybill(["audit", "--config", config, ...flags])).stdout;
    const printed = () => Promise.all([audit(), audit("--json")]);
    const released = [textOf(`${name}-audit.txt`), textOf(`${name}-audit-json.txt`)];
    const version = async () => (await select(store, "select max(version) as version from migrations"))[0].version;
    const tables = () =>
      Promise.all(Object.keys(rows).map((table) => select(store, `select * from ${table} order by 1`)));

    const before = await tables();
    for (const [index, count] of Object.values(rows).entries())
      expect(before[index].length).toBeGreaterThanOrEqual(count);
    expect(await printed()).toEqual(released);
    expect(await version()).toBe(schema);

    const opened = await openStore({ kind: engine, file: store, url: store }, expect.unreachable);
    onTestFinished(() => opened.close());
    expect(await version()).toBe(LATEST_VERSION);
    expect(await tables()).toMatchObject(before);
    expect(await printed()).toEqual(released);
  });

  test("tasks keep their owners, a page token still opens, and each approval goes on from its state", async () => {
    const gate = await start(await load());
    const call = (who, method, params) => gate.as(who, { path: "/a2a/weather", body: rpc(method, params) });
    answerWith({ id: "task-acme", contextId: "context-acme" });
    expect((await call(OWNER, "GetTask", { id: "task-acme" })).json.result.id).toBe("task-acme");
    expect((await call(STRANGER, "GetTask", { id: "task-acme" })).log.reason).toBe("task_not_found");
    await call(STRANGER, "SendMessage", { message: { contextId: "context-acme" } });
    expect(puppet.requests).toHaveLength(1);

    answerWith({ tasks: [] });
    await call(OWNER, "ListTasks", { pageToken });
    expect(JSON.parse(puppet.requests[0].body).params.pageToken).toBe("second-page");

    answerWith({ content: [{ type: "text", text: "Ran again." }] });
    const { redeem, decide } = steps(gate);
    const use = (state) =>
      redeem(approvals[state], { who: OWNER, values: { state }, name: state === "expired" ? "quick" : undefined });
    for (const state of ["pending", "denied", "revoked", "expired", "lost"]) {
      expect((await use(state)).log.reason).toBe(`approval_${state}`);
    }
    expect((await use("spent")).json.result.content[0].text).toBe("Rolled back.");
    expect(puppet.requests).toEqual([]);

    await decide(approvals.pending, "approve", DECIDER);
    for (const state of ["pending", "approved"]) {
      expect((await use(state)).json.result.content[0].text).toBe("Ran again.");
    }
    expect(puppet.requests).toHaveLength(2);
    const trail = await gate.audit("--approval", approvals.approved);
    expect(trail.map(({ event }) => event)).toEqual([
      "approval_requested",
      "approval_approved",
      "approval_spent",
      "outcome",
    ]);
  });
});

test.each(ENGINES)(
  "4a1d86c on $engine: its notices are sent, and its open calls end",
  async ({ engine, loadFrom, select }) => {
    const store = await loadFrom("4a1d86c/");
    const { approvals } = JSON.parse(textOf(`4a1d86c/${engine}.json`));
    // A notice is given up after a day, so the upgrade must come sooner.
    const waiting = await select(store, `update notices set created_at = ${Date.now()}, due_at = 0 returning id`);
    const receiver = await startReceiver();
    const env = {
      RECEIVER_URL: receiver.url,
      RECEIVER_KEY: readFileSync(receiver.destination.secret.file, "utf8").trim(),
    };
    const gate = await start(store, { notify: [RECEIVER], gate: { resumeWithin: "2s" } }, env);
    const delivered = () => receiver.requests.map(({ headers }) => headers["webhook-id"]);
    await until("the notices", () => waiting.every(({ id }) => delivered().includes(id)));
    await receiver.next("approval.denied", { approvalId: approvals.denied });

    const use = (state) => steps(gate).redeem(approvals[state], { who: OWNER, values: { state } });
    answerWith({ content: [{ type: "text", text: "Ran." }] });
    expect((await use("killed")).log.reason).toBe("approval_lost");
    expect((await use("suspended")).log.reason).toBe("approval_running");
    expect((await use("failed")).body).toContain("No such revision.");
    expect(puppet.requests).toEqual([]);
    expect((await use("returned")).log.mcp_outcome).toBe("ok");

    // The release kept no record of whose session that is, so its call is not resumed, and is not run again.
    const headers = { ...inSession("suspended"), "last-event-id": "first" };
    expect((await gate.as(OWNER, { verb: "GET", path: "/mcp/control-plane", headers })).status).toBe(404);
    expect([(await use("suspended")).log.reason, puppet.requests.length]).toEqual(["approval_running", 1]);

    const lost = "select 1 from audit where operation = 'restart_deploy' and outcome = 'lost'";
    await until("the overdue call's ending", async () => (await select(store, lost)).length === 1);
    await expect(async () => select(store, "delete from audit")).rejects.toThrow("append-only");
  },
);
