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

function report(publication: Publication, log: Logger): void {
  log[isFailure(publication) ? "error" : "info"](publication, meaningOf(publication));
}

/** The function that it returns publishes the config in force, after any publication that is under way. */
export function follower(
  publisher: Publisher,
  admin: EnvoyAdmin,
  config: () => Config,
  log: Logger,
): () => Promise<void> {
  const inTurn = pLimit(1);
  async function publish(): Promise<void> {
    try {
      report(await publisher.publish(config(), admin), log);
    } catch (error) {
      log.error({ problem: messageOf(error) }, "Envoy did not get the new config, and keeps its old rules");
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
  const live = new LiveConfig(source);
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
