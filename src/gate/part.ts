// The gate as a part of `waybill serve`.
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { permitKey } from "../approvals/permit.js";
import { append } from "../audit/trail.js";
import type { GateConfig } from "../config/gate.js";
import type { LiveConfig } from "../config/live.js";
import { BodyBudget } from "../extproc/body-budget.js";
import { ExtProcServer } from "../extproc/server.js";
import { sweepOwners } from "../store/owners.js";
import { sharedStore } from "../store/store.js";
import { GateExchange } from "./exchange.js";
import type { Services } from "./guard.js";
import { APPROVAL_REFUSALS } from "./mcp/tool-result.js";
import { GateMonitor } from "./monitor.js";
import { GATE_REASONS } from "./refusal.js";

const SWEEP_EVERY_MS = 10 * 60_000;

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
  const services: Services = {
    store,
    monitor,
    budget,
    async audit(entry) {
      if (store && settings().audit) await append(await store.ready(), entry);
    },
    attempt(write) {
      const done: Promise<void> = write.catch(onFault).then(() => void writes.delete(done));
      writes.add(done);
      return done;
    },
  };
  if (store) setInterval(() => sweepOwners(store, settings().idleMs).catch(onFault), SWEEP_EVERY_MS).unref();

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
    },
  };
}
