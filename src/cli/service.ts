// The life of `waybill serve`: start, reload, drain.
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { destination, type Logger } from "pino";
import { Gauge, Registry } from "prom-client";
import { formatAddress } from "../config/address.js";
import { enabledParts } from "../config/config.js";
import { listenOn } from "../config/listen.js";
import { LiveConfig } from "../config/live.js";
import { readSource } from "../config/load.js";
import { configWarnings } from "../config/warnings.js";
import { BodyBudget } from "../extproc/body-budget.js";
import { ExtProcServer } from "../extproc/server.js";
import { REASONS } from "../label/refusal.js";
import { LabelExchange } from "../label/stage.js";
import { adminServer, standardPages, type Vitals } from "../telemetry/admin.js";
import { LabelMonitor } from "../telemetry/label-monitor.js";
import { createLog } from "../telemetry/log.js";
import { addRuntimeMetrics } from "../telemetry/runtime.js";
import { Tally } from "../telemetry/tally.js";
import type { ConfigOptions } from "./options.js";
import { EXIT } from "./output.js";
import type { Parts } from "./parts.js";

export interface ServeOptions extends ConfigOptions {
  readonly logLevel: string;
}

const RESET_WARNING =
  "This Node drops a connection after about 1000 requests, and a few of them fail. Set " +
  "max_requests_per_connection: 900 on Envoy's cluster for Waybill, or run Node 22.10 or later.";

function labelStage(live: LiveConfig, registry: Registry, log: Logger): ExtProcServer {
  const budget = new BodyBudget(() => live.current.maxHeldBytes);
  const monitor = new LabelMonitor(registry, log, Object.keys(REASONS), () => budget.held);
  return new ExtProcServer({
    maxBodyBytes: live.current.maxBodyBytes,
    budget,
    open: () => new LabelExchange(live.current, monitor),
    onFault: (error) => monitor.fault(error),
  });
}

function keepReloading(live: LiveConfig, registry: Registry, log: Logger, parts: Parts | undefined): void {
  const reloads = new Tally(registry, "waybill_config_reloads_total", "Reloads of the config.", ["result"]);
  for (const result of ["applied", "failed"]) reloads.add([result], 0);
  const help = "1 while the config file is invalid, and an older one is in force.";
  const stale = new Gauge({ name: "waybill_config_stale", help, registers: [registry] });

  let warned: readonly string[] = [];
  const warnOnce = (): void => {
    const warnings = configWarnings(live.current);
    for (const warning of warnings) if (!warned.includes(warning)) log.warn(warning);
    warned = warnings;
  };
  const reload = async (): Promise<void> => {
    const outcome = live.reload();
    stale.set(Number(outcome.result === "failed"));
    if (outcome.result === "applied") await parts?.reload(live.source.text);
    reloads.add([outcome.result]);
    if (outcome.result === "failed") {
      log.error({ problem: outcome.message }, "the new config is invalid, so the old one stays");
      return;
    }
    log.info("config reloaded");
    for (const key of outcome.needRestart) log.warn({ key }, `the change to ${key} needs a restart`);
    warnOnce();
  };
  warnOnce();
  live.watch(reload);
  process.on("SIGHUP", reload);
}

function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
}

export async function runService(options: ServeOptions): Promise<void> {
  // V8 counts body buffers as heap growth. At its own setting, it collects the whole heap after every 8 MB of bodies.
  setFlagsFromString("--heap-growing-percent=200");
  const live = new LiveConfig(readSource(options.config, options));
  const logFile = destination();
  const log = createLog(options.logLevel, logFile);
  const registry = new Registry();
  addRuntimeMetrics(registry);
  const stopping = stopSignal();
  const parts =
    enabledParts(live.current).length > 0
      ? new (await import("./parts.js")).Parts({ ...live.source, logLevel: options.logLevel }, logFile)
      : undefined;
  keepReloading(live, registry, log, parts);
  const listening = await parts?.listening();

  let ready = false;
  const vitals: Vitals = {
    ping: async () => parts?.ping(),
    isReady: () => ready,
    metrics: async () => (await Promise.all([registry.metrics(), parts?.metrics()])).join(""),
  };
  const admin = adminServer({ ...standardPages(vitals), ...listening?.pages });
  const addresses = { ...listening?.addresses };
  const stage = labelStage(live, registry, log);
  addresses.admin = formatAddress(await listenOn(admin, "admin", live.current.admin));
  addresses.listen = formatAddress(await stage.listen("listen", live.current.listen, live.current.tls));
  if (!stage.survivesResets) log.warn(RESET_WARNING);
  ready = true;
  log.info(addresses, "ready");

  const signal = await stopping;
  ready = false;
  stage.drain();
  parts?.drain();
  log.info({ signal }, "draining");
  const { delayMs, timeoutMs } = live.current.shutdown;
  // Someone at a terminal has no second replica for Envoy to move to.
  if (signal === "SIGTERM") await setTimeout(delayMs);
  await Promise.all([stage.close(timeoutMs), parts?.close(timeoutMs)]);
  log.info("stopped");
  // Calls that are still open end with their connection, so Envoy refuses their requests.
  process.exit(EXIT.fine);
}
