// Two replicas keep to what a receiver of notices answers, on both stores.
import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, test } from "vitest";
import { scratchFile, scratchPath, startWaybill, until } from "../harness/processes.js";
import { approvalSettings, steps } from "../support/approvals.js";
import { startGate } from "../support/gate.js";
import { startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { metricsOf } from "../support/stack.js";

/** Longer than a notice would stay taken if that went by a shorter time limit. */
const SLOW_MS = 14_000;
const postgres = await startPostgres();
afterAll(postgres.stop);

/** It gives `first` to its first request, and 200 to the others. `times` says when each came. */
async function receiverThat(first) {
  const receiver = Object.assign(await startReceiver(), { times: [] });
  receiver.answer = (_, response) => (receiver.times.push(Date.now()) === 1 ? first(response) : response.end());
  return receiver;
}

describe.concurrent.each([
  ["SQLite", async () => scratchPath("waybill.db")],
  ["PostgreSQL", () => postgres.database()],
])("on %s", (_, newStore) => {
  let gate, replica, slow, bySeconds, byDate, gone, goneUrl, date;
  let calls = 0;
  const ask = () => steps(gate).ask({ arguments: { call: ++calls } });
  async function counted(result) {
    const each = await Promise.all([gate.waybill, replica].map(metricsOf));
    return each.reduce((sum, metrics) => sum + metrics[`waybill_notices_total{result="${result}"}`], 0);
  }

  beforeAll(async () => {
    slow = await receiverThat((response) => setTimeout(() => response.end(() => (slow.hasAnswered = true)), SLOW_MS));
    bySeconds = await receiverThat((response) => response.writeHead(429, { "retry-after": "6" }).end());
    byDate = await receiverThat((response) => {
      date = new Date(Date.now() + 7000).toUTCString();
      response.writeHead(503, { "retry-after": date }).end();
    });
    gone = await receiverThat((response) => response.writeHead(410).end());
    goneUrl = scratchFile("url", gone.url);
    const notify = [
      ...[slow, bySeconds, byDate].map(({ destination }) => destination),
      { ...gone.destination, url: { file: goneUrl } },
    ];
    gate = await startGate({ ...approvalSettings("http://127.0.0.1:1", { notify }), store: await newStore() });
    replica = await startWaybill(["--config", gate.configFile]);
    await ask();
    await until("the first answers", async () => (await counted("failed")) >= 3);
    await ask();
  });
  afterAll(() => Promise.all([gate.stop(), replica.stop()]));

  test("Retry-After, in seconds or as a date, holds back every notice to that receiver", async ({ expect }) => {
    await until("the deliveries", () => bySeconds.times.length === 3 && byDate.times.length === 3, 30_000);
    expect(bySeconds.times[1] - bySeconds.times[0]).toBeGreaterThanOrEqual(6000);
    expect(byDate.times[1]).toBeGreaterThanOrEqual(Date.parse(date));
  });

  test("a slow receiver gets one copy, and a 410 stops all notices until the URL changes", async ({ expect }) => {
    await until("the slow answer", () => slow.hasAnswered || slow.times.length > 2, 30_000);
    await until("the second notice", () => slow.times.length >= 2);
    const ids = slow.requests.map(({ headers }) => headers["webhook-id"]);
    expect(ids).toEqual([...new Set(ids)]);
    expect([gone.times.length, await counted("abandoned"), await counted("failed")]).toEqual([1, 2, 3]);
    expect(JSON.stringify([gate.waybill.lines, replica.lines])).toContain("410 Gone");
    const stopped = async () => (await metricsOf(replica)).waybill_notice_receivers_stopped;
    await until("the gauge", async () => (await stopped()) === 1);

    writeFileSync(goneUrl, `${gone.url}/new`);
    await gone.next("approval.requested", { approvalId: (await ask()).json.approvalId });
    await until("the gauge", async () => (await stopped()) === 0);
  });
});
