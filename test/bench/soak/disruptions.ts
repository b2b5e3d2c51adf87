// What is done to the replicas, and when.
import { setTimeout as sleep } from "node:timers/promises";
import { progress } from "../figures.js";
import { checks } from "./checks.js";
import { hasTimeLeft, MINUTES, reach, secondsRun } from "./clock.js";
import { kill, outage } from "./outages.js";

const PAUSE_MS = 8000;
const MINUTES_PER_ROUND = 3;
/** The share of the run through which one replica is left alone, so that its heap can be followed. */
const UNDISTURBED = 0.9;

const restart = (replica) => replica.restart((program) => program.stop("SIGTERM"));

async function pause({ program }) {
  program.child.kill("SIGSTOP");
  await sleep(PAUSE_MS);
  program.child.kill("SIGCONT");
}

const ROUND = Object.entries({
  "kill -9": (replica) => outage(() => replica.restart(kill)),
  "a pause": (replica) => outage(() => pause(replica)),
  "a restart": restart,
});

/** On a machine that is too busy, the run ends on time and fails. */
async function carryOut(title, event) {
  checks.disruptions.judge(hasTimeLeft(), "no time was left for one", title);
  if (!hasTimeLeft()) return;
  progress(`${secondsRun()} s: ${title}`);
  await event();
}

export async function disruptOneReplica(replica) {
  const events = Array.from({ length: Math.ceil(MINUTES / MINUTES_PER_ROUND) }, () => ROUND).flat();
  for (const [index, [title, event]] of events.entries()) {
    await reach((UNDISTURBED * (index + 0.5)) / events.length);
    await carryOut(title, () => event(replica));
  }
  await reach(UNDISTURBED);
}

export const restartInTurn = (replicas) =>
  carryOut("a rolling restart", async () => {
    for (const replica of replicas) await restart(replica);
  });
