import { collectDefaultMetrics, type Registry } from "prom-client";

/** Node's own metrics. Those of the heap and the event loop describe the calling thread alone. */
export function addRuntimeMetrics(registry: Registry, prefix: string = ""): void {
  collectDefaultMetrics({ register: registry, prefix, eventLoopMonitoringPrecision: 100 });
}
