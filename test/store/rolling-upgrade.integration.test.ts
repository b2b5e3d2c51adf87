// A replica of the earlier release goes on serving while the first new one migrates.
import { readFileSync } from "node:fs";
import pg from "pg";
import { afterAll, expect, test } from "vitest";
import { openStore } from "../../dist/store/store.js";
import { until } from "../harness/processes.js";
import { query, startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();
afterAll(postgres.stop);

test("the migration does not deadlock with a change to an approval and its audit row", async () => {
  const url = await postgres.database();
  await query(url, readFileSync(new URL("../release/stores/4a1d86c/postgres.sql", import.meta.url), "utf8"));
  const earlier = new pg.Client(url);
  await earlier.connect();
  await earlier.query("begin; update approvals set status = status");

  const opening = openStore({ kind: "postgres", url }, expect.unreachable);
  await until("the migration", async () => (await query(url, "select 1 from pg_locks where not granted")).length > 0);
  const writing = earlier
    .query("insert into audit (time, event, target, operation) values (1, 'approval_spent', 's', 't'); commit")
    .finally(() => earlier.end());
  const [store] = await Promise.all([opening, writing]);
  await store.close();
  expect(await query(url, "select opens_call from audit where time = 1")).toEqual([{ opens_call: null }]);
});
