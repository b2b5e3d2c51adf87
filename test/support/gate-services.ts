// What the gate's calls share, for tests and benchmarks that run them with no Envoy.
import { pino } from "pino";
import { Registry } from "prom-client";
import { TrailWriter } from "../../dist/audit/writer.js";
import { BodyBudget } from "../../dist/extproc/body-budget.js";
import { BlockWatch } from "../../dist/gate/block-watch.js";
import { DriftWatch } from "../../dist/gate/drift.js";
import { GateMonitor } from "../../dist/gate/monitor.js";
import { OpenCalls } from "../../dist/gate/open-calls.js";
import { Seal } from "../../dist/gate/seal.js";
import { endedStreamsInMemory } from "../../dist/store/ended-streams.js";
import { GivenEvents } from "../../dist/store/given-events.js";
import { Holdings } from "../../dist/store/holdings.js";

export const fail = (error) => Promise.reject(error);

export function servicesFor(config, store, { registry = new Registry(), locked = new Map() }) {
  const lock = { current: locked, onChange() {} };
  return {
    store,
    holdings: new Holdings(store, () => config.gate.idleMs),
    givenEvents: new GivenEvents(store, () => {}, []),
    seal: new Seal(undefined, () => {}),
    monitor: new GateMonitor(registry, pino({ level: "silent" }), []),
    openCalls: new OpenCalls(registry, () => config),
    signingKeys: { isWithdrawn: async () => false },
    budget: new BodyBudget(() => config.maxHeldBytes),
    reading: new BodyBudget(() => config.maxHeldBytes),
    trail: new TrailWriter(store, registry, fail),
    blocks: new BlockWatch(undefined),
    endedStreams: endedStreamsInMemory(),
    lock,
    drift: new DriftWatch(lock, registry, pino({ level: "silent" })),
    attempt: (write) => write,
  };
}
