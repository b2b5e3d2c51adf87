// A search gives the same rows whether or not their folded text is stored, as it is not in an earlier release's store.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../dist/approvals/ledger.js";
import { foldEnded } from "../../dist/approvals/search.js";
import { parseConfig } from "../../dist/config/load.js";
import { openStore } from "../../dist/store/store.js";
import { scratchPath } from "../harness/processes.js";
import { approvalSettings } from "../support/approvals.js";
import { startPostgres } from "../support/postgres.js";

const SETTINGS = approvalSettings("http://127.0.0.1:1", { issuer: "i", jwks: "keys.json", audience: "a" });
const VIEWER = { issuer: "i", subject: "on-call", tenant: "acme", roles: ["deploy-approver"] };
const NUMBERS = [...Array(1200).keys()];
const isPending = (n) => n % 100 === 0;
const postgres = await startPostgres();
afterAll(postgres.stop);

/** With only the columns of the first release. Every fifth is about an error. */
const rowOf = (n) => ({
  ...{ id: `apr_${n}`, status: isPending(n) ? "pending" : "denied", server: "control-plane", tool: "rollback_deploy" },
  ...{ arguments: JSON.stringify({ path: `C:\\temp\\${n}` }), digest: String(n), role: "deploy-approver", ttl_ms: 1 },
  ...{ issuer: "i", tenant: "acme", requester: "agent", executor: "agent" },
  ...{ claims: JSON.stringify({ reason: n % 5 === 0 ? "Ошибка\0 100%" : "Fine" }), created_at: 1e6 - n },
  expires_at: Date.now() + 3_600_000,
});

test.each([
  ["SQLite", async () => scratchPath("waybill.db")],
  ["PostgreSQL", () => postgres.database()],
])("on %s", async (_, newStore) => {
  const config = parseConfig(JSON.stringify({ ...SETTINGS, store: await newStore() }), "waybill.yaml");
  const store = await openStore(config.store, console.error);
  onTestFinished(() => store.close());
  const db = await store.ready();
  await db.insertInto("approvals").values(NUMBERS.map(rowOf)).execute();
  const ledger = new Ledger(store, config, new Map(), VIEWER, {});

  async function found(search, before?) {
    const page = await ledger.list({ search }, before);
    const numbers = page.approvals.map(({ approvalId }) => Number(approvalId.slice(4)));
    return page.before ? [...numbers, ...(await found(search, page.before))] : numbers;
  }
  async function check() {
    expect(await found("ошибка 100%")).toEqual(NUMBERS.filter((n) => n % 5 === 0));
    expect([await found("c:\\TEMP\\1199"), await found("1_0%"), await found("reason")]).toEqual([[1199], [], []]);
    expect(await ledger.countPending("ОШИБКА")).toBe(12);
  }

  await check();
  await foldEnded(store);
  await check();
  while (await foldEnded(store));
  await check();
  const unfolded = await db.selectFrom("approvals").select("status").where("search_text", "is", null).execute();
  expect(unfolded).toEqual(Array(12).fill({ status: "pending" }));

  await ledger.decide("apr_100", { decision: "revoke", reason: "Überholt" });
  await foldEnded(store);
  expect(await found("ON-CALL überholt")).toEqual([100]);
});
