// Two replicas behind two Envoys. One Envoy follows the config and has the rules and the gate. The other has neither,
// because rules would deny many of the requests whose labels are hardest to get right.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parse, stringify } from "yaml";
import { ANY_PORT, envoyConfig, freeAddress, scratchFile, startEnvoy } from "../../harness/processes.js";
import { diceFor } from "../../support/dice.js";
import { newFolder } from "../../support/files.js";
import { partsOf } from "../../support/stack.js";
import { repeat } from "./clock.js";
import { Replica, Watcher } from "./followers.js";

const CHANGE_MS = 3000;
const MOST_LAG_MS = 500;

function startOpenEnvoy(settings, replicas) {
  const config = ["--config", scratchFile("open.yaml", stringify(settings))];
  const labelStages = replicas.flatMap(({ addresses }) => ["--waybill", addresses.waybill]);
  const { bootstrap, manager } = partsOf(parse(envoyConfig([...config, ...labelStages])));
  delete manager.access_log;
  return startEnvoy(JSON.stringify(bootstrap));
}

export async function startGateway(editions) {
  const replicas = [await new Replica(editions).start(), await new Replica(editions).start()];
  const openEnvoy = await startOpenEnvoy(editions.open, replicas);
  const watcher = await new Watcher(editions, [
    ...["--out", newFolder(), "--listener", ANY_PORT, "--envoy-admin", await freeAddress()],
    ...replicas.flatMap(({ addresses }) =>
      Object.entries(addresses).flatMap(([flag, address]) => [`--${flag}`, address]),
    ),
  ]).start();
  const envoy = await startEnvoy(readFileSync(watcher.bootstrapFile, "utf8"));
  const followers = [watcher, ...replicas];
  const dice = diceFor("soak lags");

  return {
    replicas,
    url: envoy.url,
    openUrl: openEnvoy.url,
    /** The number of the oldest edition that any program may still hold. */
    oldestInForce: () => Math.min(...followers.map(({ confirmed }) => confirmed)),
    keepChanging: () => [
      repeat(CHANGE_MS, (turn) => turn > 0 && editions.add()),
      ...followers.map((follower) =>
        repeat(0, () => sleep(dice.between(0, MOST_LAG_MS)).then(() => follower.catchUp())),
      ),
      // Nothing reads the access log, which would otherwise pile up in this process.
      repeat(1000, () => envoy.lines.splice(0)),
    ],
    stop: () => Promise.all(followers.map(({ program }) => program.stop("SIGINT"))),
  };
}
