// Keeps Envoy's files in step with a config that changes.
import pLimit from "p-limit";
import type { Logger } from "pino";
import { Registry } from "prom-client";
import { messageOf } from "../../base/errors.js";
import type { Config } from "../../config/config.js";
import type { ConfigSource } from "../../config/load.js";
import type { EnvoyFlags } from "../../wiring/envoy/options.js";
import { LiveConfig } from "../live-config.js";
import { keepReloading } from "../reloading.js";
import { stopSignal } from "../signals.js";
import { EnvoyAdmin } from "./admin.js";
import { isFailure, meaningOf, type Publication, Publisher } from "./publisher.js";

export const NOT_PUBLISHED = "Envoy did not get the new config, and keeps its old rules";

function report(publication: Publication, log: Logger): void {
  const level = publication.result === "rewritten" ? "warn" : "info";
  log[isFailure(publication) ? "error" : level](publication, meaningOf(publication));
}

/**
 * The function that it returns publishes the config in force, after any publication that is under way. It resolves to
 * that config if Envoy took it.
 */
export function follower(
  publisher: Publisher,
  admin: EnvoyAdmin,
  config: () => Config,
  log: Logger,
): () => Promise<Config | undefined> {
  const inTurn = pLimit(1);
  async function publish(): Promise<Config | undefined> {
    const next = config();
    try {
      const publication = await publisher.publish(next, admin);
      report(publication, log);
      return publication.result === "applied" ? next : undefined;
    } catch (error) {
      log.error({ problem: messageOf(error) }, NOT_PUBLISHED);
      return undefined;
    }
  }
  // One that is waiting will take this change along.
  return async () => (inTurn.pendingCount > 0 ? undefined : inTurn(publish));
}

/** `waybill envoy-config --watch`. It holds back what `waybill serve` does, and resolves after a signal. */
export async function keepPublishing(
  source: ConfigSource,
  folder: string,
  flags: EnvoyFlags,
  log: Logger,
): Promise<void> {
  const live = await LiveConfig.open(source);
  const publisher = new Publisher(folder, flags);
  const admin = new EnvoyAdmin(flags.envoyAdmin);
  const stopping = stopSignal();
  report(await publisher.publish(live.current, admin), log);
  const publish = follower(publisher, admin, () => live.current, log);
  keepReloading(live, new Registry(), log, { onApplied: async () => void publish(), envoyFollows: true });
  log.info({ bootstrap: publisher.bootstrapFile }, "watching");
  // Neither a signal handler nor the file's watcher keeps a process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await stopping;
  clearInterval(alive);
}
