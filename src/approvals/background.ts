// The work that approvals do between requests: notices, lost calls, retention, the text for searches, and gauges.
import { sql } from "kysely";
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { messageOf } from "../base/errors.js";
import { type Job, retentionJob } from "../base/part.js";
import type { ConfigWith } from "../config/config.js";
import { withDeadline } from "../store/deadline.js";
import type { Store } from "../store/store.js";
import { Throttle } from "../telemetry/log.js";
import { dropReplies, settleLapsed } from "./ending.js";
import { Courier } from "./notices/courier.js";
import { Forms } from "./page/forms.js";
import { foldEnded } from "./search.js";
import { SignOuts } from "./sign-in/sign-outs.js";

const NOTICES_EVERY_MS = 250;
const TIDY_EVERY_MS = 10_000;
/** Lets other writes in between the batches of a long job. */
const BREATH_MS = 5;
/** A scrape must not wait for a store that is down. The gauge then keeps its last value. */
const COUNT_WAIT_MS = 500;

export interface Background {
  readonly jobs: readonly Job[];
  close(timeoutMs: number): Promise<void>;
}

async function countPending(store: Store): Promise<number> {
  const { count } = await (await store.reading())
    .selectFrom("approvals")
    .select(sql<number>`count(*)`.as("count"))
    .where("status", "=", "pending")
    .where("expires_at", ">", Date.now())
    .executeTakeFirstOrThrow();
  return count;
}

export function startBackground(
  store: Store,
  config: () => ConfigWith<"approvals">,
  registry: Registry,
  log: Logger,
): Background {
  const lines = new Throttle(1);
  function onError(error: unknown): void {
    if (lines.admit() !== undefined)
      log.error({ problem: messageOf(error) }, "background work failed, and will be tried again");
  }
  function gauge(name: string, help: string, count: () => Promise<number>): void {
    const metric: Gauge = new Gauge({
      name,
      help: `${help} Every replica reports the same store.`,
      registers: [registry],
      collect: () =>
        withDeadline(count(), COUNT_WAIT_MS, "the store is slow").then(
          (value) => metric.set(value),
          () => {},
        ),
    });
  }
  const courier = new Courier(store, registry, log, onError);
  gauge("waybill_approvals_pending", "Requests that wait for a decision.", () => countPending(store));
  gauge("waybill_notice_receivers_stopped", "Receivers that have asked for a pause, or answered 410.", () =>
    courier.countStopped(config().approvals.notify),
  );
  async function tidy(): Promise<void> {
    await settleLapsed(store, config());
    await courier.abandonOld();
    await new SignOuts(store).forgetExpired();
    await new Forms(store).dropOldDrafts();
  }
  let hasMoreToFold = true;
  async function fold(): Promise<void> {
    hasMoreToFold = false;
    hasMoreToFold = await foldEnded(store);
  }
  return {
    jobs: [
      { pauseMs: () => (hasMoreToFold ? BREATH_MS : TIDY_EVERY_MS), run: () => fold().catch(onError) },
      { pauseMs: () => NOTICES_EVERY_MS, run: async () => courier.setOut(config().approvals.notify) },
      { pauseMs: () => TIDY_EVERY_MS, run: () => tidy().catch(onError) },
      retentionJob(
        () => config().approvals.keepRepliesMs,
        (keepMs) => dropReplies(store, keepMs).catch(onError),
      ),
    ],
    close: (timeoutMs) => courier.close(timeoutMs),
  };
}
