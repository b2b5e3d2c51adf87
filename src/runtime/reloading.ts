// Reloads the config of `waybill serve`, and says what came of it.
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import type { ConfigSource } from "../config/load.js";
import { configWarnings } from "../config/warnings.js";
import { formatPublic, ownerOf } from "../routing/published.js";
import { Tally } from "../telemetry/tally.js";
import type { LiveConfig, Reload } from "./live-config.js";

export interface Followers {
  /** Gets the source of each config that is now in force. */
  onApplied(source: ConfigSource): Promise<void>;
  /** Envoy is among them, so nobody has to be told to update it. */
  readonly envoyFollows: boolean;
}

const RESULTS: readonly Reload["result"][] = ["applied", "held", "failed"];
/** A large file that is cut short can lose thousands of protections. */
const MAX_LOGGED_LOSSES = 50;

const HELD =
  "the config was written in place and would lose protections, so the old one stays; " +
  "if the file is complete, send SIGHUP or replace it by rename";
const RETIRED =
  "this address left the config, and Envoy may still route it, so it is refused until the next start; " +
  "update Envoy's routes, then restart Waybill";
const HANDED_OVER =
  "this address has another name; until Envoy's routes are updated, it may lead to the old name's backend";
const ENVOY_IS_BEHIND =
  "Envoy enforces these keys, and does not reload with Waybill; print its config again with waybill envoy-config, " +
  "and apply it, unless envoy-config --watch does so";

function report(outcome: Reload, log: Logger, { envoyFollows }: Followers): void {
  if (outcome.result === "failed") {
    log.error({ problem: outcome.message }, "the new config is invalid, so the old one stays");
    return;
  }
  if (outcome.result === "held") {
    log.error({ lost: outcome.lost.slice(0, MAX_LOGGED_LOSSES), count: outcome.lost.length }, HELD);
    return;
  }
  log.info("config reloaded");
  // Whoever counts on every change being followed must not miss one that is not.
  for (const key of outcome.needRestart)
    log[envoyFollows ? "error" : "warn"]({ key }, `the change to ${key} needs a restart`);
  if (envoyFollows) return;
  if (outcome.needEnvoyConfig.length > 0) log.warn({ keys: outcome.needEnvoyConfig }, ENVOY_IS_BEHIND);
  for (const address of outcome.retired) log.warn({ address: formatPublic(address), from: ownerOf(address) }, RETIRED);
  for (const { address, from, to } of outcome.handovers) {
    log.warn({ address, from: ownerOf(from), to: ownerOf(to) }, HANDED_OVER);
  }
}

export function keepReloading(live: LiveConfig, registry: Registry, log: Logger, followers: Followers): void {
  const reloads = new Tally(registry, "waybill_config_reloads_total", "Reloads of the config.", ["result"]);
  for (const result of RESULTS) reloads.add([result], 0);
  const help = "1 while the config file is invalid or held back, and an older one is in force.";
  const stale = new Gauge({ name: "waybill_config_stale", help, registers: [registry] });

  let warned: readonly string[] = [];
  const warnOnce = (): void => {
    const warnings = configWarnings(live.current);
    for (const warning of warnings) if (!warned.includes(warning)) log.warn(warning);
    warned = warnings;
  };
  const follow = async (outcome: Reload): Promise<void> => {
    stale.set(Number(outcome.result !== "applied"));
    if (outcome.result === "applied") await followers.onApplied(live.source);
    reloads.add([outcome.result]);
    report(outcome, log, followers);
    warnOnce();
  };
  warnOnce();
  live.watch(follow);
  process.on("SIGHUP", () => follow(live.reload()));
}
