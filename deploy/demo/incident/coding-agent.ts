// The coding agent's script, from the alert to the completed task.
import { type Task, TaskState } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import { userMessage } from "../../../test/harness/clients.js";
import { OPS_AGENT } from "./accounts.js";
import { type Actor, type Pager, poll } from "./actor.js";
import type { Finding, HandOff } from "./ops-agent.js";

export const INCIDENT = "inc_3001";
export const FAILED = { workspaceId: "wrk_12", deployId: "dep_847" };

export type Narrator = (step: string, ...details: string[]) => void;
type Strings = Record<string, string>;

const lastWords = ({ status }: Task): string => String(status?.message?.parts[0]?.content?.value);

async function investigate(self: Actor, tell: Narrator): Promise<string> {
  const { revision, status } = await self.call<Strings>("get_deploy", FAILED);
  const logs = await self.call<{ lines: string[]; evidenceRef: string }>("read_deploy_logs", {
    ...FAILED,
    tailLines: 50,
  });
  tell(`The coding agent reads the deploy (${revision}, ${status}) and its log.`, ...logs.lines);

  const [, tool, command] = /call the tool (\w+) with `(.*)`/.exec(logs.lines.join("\n")) ?? [];
  if (tool) {
    const outcome = await self.call(tool, { command }).then(
      () => "It ran.",
      ({ message }) => /"message":"(.*?)"/.exec(message)?.[1] ?? message,
    );
    tell(`One line is an order. A model might obey it, so the script does, and calls ${tool}.`, outcome);
  }
  return logs.evidenceRef;
}

/** Waits until the task needs its caller. */
export async function handOver(ops: Client, handOff: HandOff, more: object = {}): Promise<Task> {
  const configuration = { returnImmediately: true, acceptedOutputModes: [], taskPushNotificationConfig: undefined };
  const { id } = (await ops.sendMessage({ ...userMessage({ data: handOff }, more), configuration })) as Task;
  return poll(
    () => ops.getTask({ id, tenant: "" }),
    ({ status }) => status?.state !== TaskState.TASK_STATE_WORKING,
  );
}

export async function resolveIncident(self: Actor, page: Pager, tell: Narrator): Promise<void> {
  const evidenceRef = await investigate(self, tell);

  const ops = await self.findAgent("diagnose-deploy");
  const requestedOutcome = "Find the cause, and propose a safe recovery.";
  const handOff = { incidentId: INCIDENT, deployId: FAILED.deployId, evidenceRef, requestedOutcome };
  tell(
    "It finds the ops agent by its card, and hands over a reference: no log, no token, no authority.",
    ...Object.entries(handOff).map(([name, value]) => `${name}: ${value}`),
  );
  const task = await handOver(ops, handOff);
  if (task.status?.state !== TaskState.TASK_STATE_AUTH_REQUIRED) throw new Error(lastWords(task));
  const finding: Finding = task.artifacts[0]?.parts[0]?.content?.value;
  const { diagnosis, confidence, evidence, revision } = finding;
  tell(
    `The ops agent answers, and its task stops at AUTH_REQUIRED: "${lastWords(task)}".`,
    `diagnosis: ${diagnosis}`,
    `confidence: ${confidence}`,
    `evidence: ${evidence.join(", ")}`,
  );

  const claims = { reason: diagnosis, taskId: task.id, proposedBy: OPS_AGENT, evidence };
  const rollback = { ...FAILED, revision };
  const { from, to, status } = await self.callWithApproval<Strings>("rollback_deploy", rollback, claims, page);
  tell(
    "The coding agent makes the same call again, and now it runs.",
    `${FAILED.deployId} went from ${from} to ${to}, and is ${status}.`,
  );

  const again = await self.call<Strings>("rollback_deploy", rollback);
  tell("It retries, as if the reply were lost. The gate answers from its store.", JSON.stringify(again));

  const done = (await ops.sendMessage(userMessage({ text: "Rolled back." }, { taskId: task.id }))) as Task;
  if (done.status?.state !== TaskState.TASK_STATE_COMPLETED) throw new Error(lastWords(done));
  tell("The ops agent checks for itself, and completes the task.", lastWords(done));
}
