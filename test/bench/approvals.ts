// The queries behind the approver's list, and a call's search for its own request, as the store grows.
import { sql } from "kysely";
import { askByCall } from "../../dist/approvals/asking.js";
import { Ledger } from "../../dist/approvals/ledger.js";
import { listPage } from "../../dist/approvals/page/list-page.js";
import { foldEnded } from "../../dist/approvals/search.js";
import { parseConfig } from "../../dist/config/load.js";
import { openStore } from "../../dist/store/store.js";
import { exitOnSignal, scratchPath } from "../harness/processes.js";
import { ASKING, approvalSettings } from "../support/approvals.js";
import { startPostgres } from "../support/postgres.js";
import { machine, median, printTable, printTargets, round } from "./figures.js";

const SIZES = [10_000, 100_000];
const TURNS = 21;
const SETTINGS = approvalSettings("http://127.0.0.1:1", { issuer: "i", jwks: "keys.json", audience: "a" });
const viewer = (subject, roles = [], tenant = "acme") => ({ issuer: "i", subject, tenant, roles });

/** Twenty agents' calls that have run, with forty requests pending. */
async function filled(location, size) {
  const config = parseConfig(JSON.stringify({ ...SETTINGS, store: location }), "bench.yaml");
  const store = await openStore(config.store, console.error);
  const db = await store.ready();
  const now = sql.lit(Date.now());
  for (let first = 0; first < size; first += 2000) {
    await sql`
      with recursive numbers(n) as (select ${sql.lit(first)} union all select n + 1 from numbers where n < ${sql.lit(first + 1999)})
      insert into approvals (id, status, server, tool, arguments, digest, role, ttl_ms, issuer, tenant, requester, executor,
        claims, created_at, expires_at, outcome)
      select 'apr_' || n, case when n < 40 then 'pending' else 'spent' end, 'control-plane', 'rollback_deploy',
        '{"deployId":"dep_' || n || '"}', 'digest' || n, 'deploy-approver', 600000, 'i', 'acme', 'agent' || (n % 20),
        'agent' || (n % 20), '{"reason":"It fails readiness."}', ${now} - n, ${now} + 3600000, case when n >= 40 then 'ok' end
      from numbers`.execute(db);
  }
  while (await foldEnded(store));
  if (config.store.kind === "postgres") await sql`analyze approvals`.execute(db);
  return { store, config };
}

const list =
  (who, selection = {}) =>
  ({ store, config }) =>
    listPage(new Ledger(store, config, new Map(), who, {}), selection);
const APPROVER = viewer("on-call", ["deploy-approver"]);
const CASES = {
  "An approver's list": list(APPROVER),
  "A requester's list": list(viewer("agent1")),
  "The list of another tenant's approver": list(viewer("other", ["deploy-approver"], "globex")),
  "The list of someone who sees nothing": list(viewer("intern")),
  "A call that finds its request": ({ store, config }) => askByCall(store, config, viewer("agent1"), ASKING),
};
const SEARCH = list(APPROVER, { search: "nowhere" });

async function medians(stores, work) {
  const times = stores.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    for (const [index, store] of stores.entries()) {
      const start = performance.now();
      await work(store);
      times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}

exitOnSignal();
const postgres = await startPostgres();
const rows = [];
const targets = [];
for (const [name, locate] of [
  ["SQLite", () => scratchPath("waybill.db")],
  ["PostgreSQL", () => postgres.database()],
]) {
  const stores = [];
  for (const size of SIZES) stores.push(await filled(await locate(), size));
  for (const [what, work] of Object.entries({ ...CASES, "A search that finds nothing": SEARCH })) {
    const [small, large] = await medians(stores, work);
    rows.push([name, what, round(small), round(large)]);
    if (work !== SEARCH) targets.push([`${name}: ${what}`, large / small, "at most", 2]);
  }
  await Promise.all(stores.map(({ store }) => store.close()));
}
console.log(`\n${machine()}`);
printTable(["Store", "", ...SIZES.map((size) => `ms with ${size.toLocaleString("en")} rows`)], rows);
printTargets(targets);
await postgres.stop();
