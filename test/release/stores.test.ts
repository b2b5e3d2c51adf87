// Stores that release fb6f059 wrote open whole.
import Database from "libsql";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { scratchFile, scratchPath } from "../harness/processes.js";
import { steps } from "../support/approvals.js";
import { waybill } from "../support/cli.js";
import { startGate, startPuppet } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { query, startPostgres } from "../support/postgres.js";
import { DECIDER, loadPostgres, loadSqlite, OWNER, STRANGER, settingsFor, textOf } from "./stores/setup.js";

const puppet = await startPuppet();
const postgres = await startPostgres();
afterAll(postgres.stop);

function querySqlite(file, text) {
  const database = new Database(file);
  const rows = database.prepare(text).all();
  database.close();
  return rows;
}

async function start(store) {
  const gate = await startGate(settingsFor(puppet.url, store));
  onTestFinished(async () => void (await gate.stop()));
  return gate;
}

function answerWith(result) {
  puppet.requests.length = 0;
  puppet.answer = (_, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result }));
}

describe.each([
  { name: "sqlite", load: async () => loadSqlite(scratchPath("waybill.db")), select: querySqlite },
  { name: "postgres", load: async () => loadPostgres(await postgres.database()), select: query },
])("$name", ({ name, load, select }) => {
  const { approvals, pageToken } = JSON.parse(textOf(`${name}.json`));

  test("every row survives the migration, and waybill audit prints the same before and after it", async () => {
    const store = await load();
    const config = scratchFile("waybill.yaml", JSON.stringify({ store, gate: {} }));
    const audit = async (...flags) => (await waybill(["audit", "--config", config, ...flags])).stdout;
    const printed = () => Promise.all([audit(), audit("--json")]);
    const released = [textOf(`${name}-audit.txt`), textOf(`${name}-audit-json.txt`)];
    const version = async () => (await select(store, "select max(version) as version from migrations"))[0].version;
    const tables = () =>
      Promise.all(
        ["secrets", "owners", "approvals", "audit"].map((table) => select(store, `select * from ${table} order by 1`)),
      );

    const before = await tables();
    expect(before.map((rows) => rows.length)).toEqual([1, 6, 7, 29]);
    expect(await printed()).toEqual(released);
    expect(await version()).toBe(2);

    await start(store);
    expect(await version()).toBeGreaterThan(2);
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
