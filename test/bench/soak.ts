// `make soak`: mixed traffic through real Envoy, while the config changes and replicas are restarted, killed and paused.
import { exitOnSignal } from "../harness/processes.js";
import { startPostgres } from "../support/postgres.js";
import { startSigner } from "../support/tokens.js";
import { machine } from "./figures.js";
import { approvalTraffic } from "./soak/approval-traffic.js";
import { report } from "./soak/checks.js";
import { MINUTES, runFor } from "./soak/clock.js";
import { disruptOneReplica, restartInTurn } from "./soak/disruptions.js";
import { Editions } from "./soak/editions.js";
import { startGateway } from "./soak/gateway.js";
import { followHeap } from "./soak/heap.js";
import { labelTraffic, startLabelBackend } from "./soak/label-traffic.js";
import { ruleTraffic } from "./soak/rule-traffic.js";
import { taskTraffic } from "./soak/task-traffic.js";
import { Trail } from "./soak/trail.js";
import { startWitness } from "./soak/witness.js";

exitOnSignal();
const [postgres, signer, labelBackendUrl] = await Promise.all([startPostgres(), startSigner(), startLabelBackend()]);
const store = await postgres.database();
const trail = new Trail(store);
const witness = await startWitness(trail);
const editions = new Editions({ signer, store, labelBackendUrl, witnessUrl: witness.url });
const gateway = await startGateway(editions);
const client = () => witness.client(gateway, editions, signer);

async function disrupt() {
  const [survivor, victim] = gateway.replicas;
  await followHeap(survivor.program, () => disruptOneReplica(victim));
  await restartInTurn(gateway.replicas);
}

await runFor(disrupt, () => [
  ...gateway.keepChanging(),
  ...labelTraffic(gateway.openUrl),
  ...ruleTraffic(client(), editions, gateway),
  ...taskTraffic(client()),
  ...approvalTraffic(client(), trail),
]);
// A normal shutdown writes the rows that are still waiting.
await gateway.stop();
await trail.check();
await postgres.stop();

console.log(`\n${machine()}; ${MINUTES} minutes`);
process.exit(report() ? 0 : 1);
