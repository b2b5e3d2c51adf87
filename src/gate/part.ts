// The gate as a part of `waybill serve`.
import { setTimeout } from "node:timers/promises";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { permitKey } from "../approvals/permit.js";
import { TrailWriter } from "../audit/writer.js";
import type { GateConfig } from "../config/config.js";
import { BodyBudget } from "../extproc/body-budget.js";
import { ExtProcServer } from "../extproc/server.js";
import type { LiveConfig } from "../runtime/live-config.js";
import { sweepOwners } from "../store/owners.js";
import { sweepEndedCalls } from "../store/resumable-calls.js";
import { type Store, sharedStore } from "../store/store.js";
import { GateExchange } from "./exchange.js";
import type { Services } from "./guard.js";
import { giveUpOverdueCalls } from "./mcp/resumption.js";
import { APPROVAL_REFUSALS } from "./mcp/tool-result.js";
import { GateMonitor } from "./monitor.js";
import { GATE_REASONS } from "./refusal.js";

const SWEEP_EVERY_MS = 10 * 60_000;
const OVERDUE_EVERY_MS = 5000;
/** How long the rows of the last calls may take at shutdown. */
const DRAIN_MS = 5000;

const NO_TRAIL: Services["trail"] = {
  before: async () => {},
  after: async () => {},
  checkRoom: () => {},
  isBehind: false,
};

/** Runs `job` again and again, never twice at once, and does not keep the process alive. */
async function repeat(pauseMs: () => number, job: () => Promise<void>): Promise<never> {
  for (;;) {
    await setTimeout(pauseMs(), undefined, { ref: false });
    await job();
  }
}

async function sweep(store: Store, { idleMs }: GateConfig): Promise<void> {
  await sweepOwners(store, idleMs);
  await sweepEndedCalls(await store.ready());
}

export async function start(live: LiveConfig, registry: Registry, log: Logger) {
  const settings = (): GateConfig => live.current.gate as GateConfig;
  const { approvals, tls, maxBodyBytes } = live.current;
  const monitor = new GateMonitor(registry, log, Object.keys({ ...GATE_REASONS, ...(approvals && APPROVAL_REFUSALS) }));
  const onFault = (error: unknown): void => monitor.failed(error);
  // A key that cannot be used is better found now than in an incident.
  await permitKey(approvals);
  const store = live.current.store.kind === "none" ? undefined : await sharedStore(live, live.current.store, onFault);

  const budget = new BodyBudget(() => live.current.maxHeldBytes);
  const writes = new Set<Promise<void>>();
  const trail = store && new TrailWriter(store, registry, onFault);
  const services: Services = {
    store,
    monitor,
    budget,
    trail: trail ?? NO_TRAIL,
    attempt(write) {
      const done: Promise<void> = write.catch(onFault).then(() => void writes.delete(done));
      writes.add(done);
      return done;
    },
  };
  if (store) {
    void repeat(
      () => SWEEP_EVERY_MS,
      () => sweep(store, settings()).catch(onFault),
    );
    void repeat(
      () => Math.min(OVERDUE_EVERY_MS, settings().resumeMs),
      () => giveUpOverdueCalls(store, services).catch(onFault),
    );
  }

  const server = new ExtProcServer({
    maxBodyBytes,
    budget,
    onFault,
    open: () => new GateExchange(live.current, services),
  });
  return {
    address: await server.listen("gate.listen", settings().listen, tls),
    reload(): void {},
    drain: (): void => server.drain(),
    async close(timeoutMs: number): Promise<void> {
      await server.close(timeoutMs);
      while (writes.size > 0) await Promise.all(writes);
      await trail?.drain(DRAIN_MS);
    },
  };
}
