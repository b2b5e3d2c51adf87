// test/bench/open-streams.ts has the seconds that this takes.
import { expect, onTestFinished, test } from "vitest";
import { startFleet } from "../support/fleet.js";
import { query } from "../support/postgres.js";
import { metricsOf } from "../support/stack.js";

test("of 2,000 streams on two replicas, a block and a removed rule each end their caller's, and no other drops an event", async () => {
  const fleet = await startFleet();
  onTestFinished(fleet.stop);
  await fleet.open(2000);
  for (const replica of fleet.stack.waybills) {
    expect((await metricsOf(replica)).waybill_gate_open_calls).toBeGreaterThan(500);
  }

  await fleet.block();
  expect(fleet.streams.filter(({ client }) => client.ending)).toHaveLength(500);
  await fleet.removeRule();
  await fleet.tick();
  expect(fleet.harmed()).toHaveLength(0);

  const cuts = "select caller, count(*)::int from audit where outcome = 'cut' group by caller order by caller";
  await expect
    .poll(() => query(fleet.store, cuts), { timeout: 30_000 })
    .toEqual(["blocked", "removed"].map((caller) => ({ caller, count: 500 })));
});
