import { collectDefaultMetrics, type Registry } from "prom-client";

/** Node's own metrics. Those of the heap and the event loop describe the calling thread alone. */
export function addRuntimeMetrics(registry: Registry, prefix: string = ""): void {
  collectDefaultMetrics({ register: registry, prefix, eventLoopMonitoringPrecision: 100 });
}

/** For a second thread: only the metrics that are its own, since the main thread reports on the process. */
export function addThreadMetrics(registry: Registry, prefix: string): void {
  addRuntimeMetrics(registry, prefix);
  for (const { name } of registry.getMetricsAsArray()) {
    if (!name.includes("_nodejs_")) registry.removeSingleMetric(name);
  }
}
