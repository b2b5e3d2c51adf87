// Keeps a config reloading, and says what came of each reload: to its followers, in the log and in the metrics.
import type { Logger } from "pino";
import { Gauge, type Registry } from "prom-client";
import { firstFew } from "../../base/few.js";
import { formatPublic, ownerOf } from "../../routing/published.js";
import { Tally } from "../../telemetry/tally.js";
import type { Compiled } from "./judge.js";
import type { LiveConfig } from "./live-config.js";
import { type Applied, outcomesOf, type Reload, type Setback } from "./outcomes.js";

export interface Followers {
  /** Gets each config that is now in force. */
  onApplied(compiled: Compiled): Promise<void>;
  /** Envoy is among them, so nobody has to be told to update it. */
  readonly envoyFollows: boolean;
}

const RESULTS: readonly Reload["result"][] = ["applied", "held", "failed"];
/** One mistake can be repeated for each server. */
const MAX_LOGGED_PROBLEMS = 50;

const HELD =
  "this file was saved in place and lacks the protections under lost, so it may be incomplete; of its changes, only " +
  "revoked grants and keys apply; if the file is complete, send SIGHUP or replace it by rename";
const FAILED = {
  config: "the new config is invalid, so the old one stays",
  restart: "the new config needs a restart, so of its changes only revoked grants and keys apply",
  team: "a team's file is invalid, so it keeps its last good entries",
  named: "a file that the config names cannot be used, so its last good contents stay",
};
const RETIRED =
  "this address left the config, and Envoy may still route it, so it is refused until the next start; " +
  "update Envoy's routes, then restart Waybill";
const HANDED_OVER =
  "this address has another name; until Envoy's routes are updated, it may lead to the old name's backend";
const ENVOY_IS_BEHIND =
  "Envoy needs this change too, and does not reload with Waybill; print its config again with waybill envoy-config, " +
  "and apply it, unless envoy-config --watch does so";

function firstProblems(message: string): string {
  const lines = message.split("\n");
  const more = lines.length - MAX_LOGGED_PROBLEMS;
  if (more <= 0) return message;
  return [...lines.slice(0, MAX_LOGGED_PROBLEMS), `and ${more} more, which waybill check lists`].join("\n");
}

function reportSetback(setback: Setback, more: number | undefined, log: Logger): void {
  if (setback.result === "held")
    log.error({ file: setback.file, lost: setback.lost, count: setback.count, more }, HELD);
  else log.error({ problem: firstProblems(setback.message), more }, FAILED[setback.of ?? "config"]);
}

function reportChange(outcome: Applied, log: Logger, { envoyFollows }: Followers): void {
  // Whoever counts on every change being followed must not miss one that is not.
  for (const key of outcome.needRestart)
    log[envoyFollows ? "error" : "warn"]({ key }, `the change to ${key} needs a restart`);
  if (envoyFollows) return;
  const retired = outcome.retired.map((address) => ({ address: formatPublic(address), from: ownerOf(address) }));
  for (const fields of firstFew(retired)) log.warn(fields, RETIRED);
  for (const { address, from, to, more } of firstFew(outcome.handovers)) {
    log.warn({ address, from: ownerOf(from), to: ownerOf(to), more }, HANDED_OVER);
  }
}

export function keepReloading(live: LiveConfig, registry: Registry, log: Logger, followers: Followers): void {
  const reloads = new Tally(registry, "waybill_config_reloads_total", "Reloads of the config.", ["result"]);
  for (const result of RESULTS) reloads.add([result], 0);
  const help = "1 while the config, a team's file or a file that they name is invalid or held back.";
  const stale = new Gauge({ name: "waybill_config_stale", help, registers: [registry] });

  let { planDigest } = live;
  let warned: readonly string[] = [];
  const warnOnce = (): void => {
    const { warnings } = live.compiled;
    for (const warning of warnings) if (!warned.includes(warning)) log.warn(warning);
    warned = warnings;
  };
  const follow = async (reload: Reload): Promise<void> => {
    const outcomes = outcomesOf(reload);
    const applied = outcomes.find((each) => each.result === "applied");
    const setbacks = outcomes.filter((each) => each.result !== "applied");
    if (setbacks.length > 0) stale.set(1);
    if (applied) await followers.onApplied(live.compiled);
    stale.set(Number(live.isStale));
    reloads.add([reload.result]);
    for (const { more, ...setback } of firstFew(setbacks)) reportSetback(setback, more, log);
    if (applied) log.info(applied === outcomes[0] ? "config reloaded" : "the other changes apply");
    if (applied) reportChange(applied, log, followers);
    if (live.planDigest !== planDigest && !followers.envoyFollows) log.warn(ENVOY_IS_BEHIND);
    planDigest = live.planDigest;
    warnOnce();
  };
  warnOnce();
  live.watch(follow);
  process.on("SIGHUP", () => live.reload().then(follow));
}
