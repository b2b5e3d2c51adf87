// A scripted A2A agent that diagnoses and proposes. It cannot change anything.
import { randomUUID } from "node:crypto";
import { Message, Task, TaskArtifactUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type ExecutionEventBus, type RequestContext } from "@a2a-js/sdk/server";
import * as z from "zod";
import { type RunningAgent, startAgent, statusUpdate } from "../../../test/harness/weather-agent.js";
import type { Actor, Pager } from "./actor.js";

const handOff = z.strictObject({
  incidentId: z.string(),
  deployId: z.string(),
  evidenceRef: z.string(),
  requestedOutcome: z.string(),
});
export type HandOff = z.output<typeof handOff>;

export interface Finding {
  readonly diagnosis: string;
  readonly confidence: "high" | "low";
  readonly evidence: readonly string[];
  readonly revision: string;
}

type Logs = { workspaceId: string; deployId: string; readBy: string; lines: string[] };
type Metrics = { evidenceRef: string; neededMiB: number; limitMiB: number };
type Pool = { evidenceRef: string; nodes: { freeMiB: number }[] };
type Plan = { from: string; to: string; environment: string };
type Proposal = { actor: Actor; ids: object; finding: Finding; request: string };

const says = (text: string): object => ({ messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] });

async function diagnose(self: Actor, page: Pager, { taskId, userMessage, context }: RequestContext): Promise<Proposal> {
  const { incidentId, deployId, evidenceRef } = handOff.parse(userMessage.parts[0]?.content?.value);
  const actor = self.on(incidentId);
  const logs = await actor.call<Logs>("get_evidence", { ref: evidenceRef });
  // Otherwise anyone who can name a reference could borrow this agent's access.
  if (logs.readBy !== context.user?.userName || logs.deployId !== deployId) {
    throw new Error("Hand over evidence that you read yourself, about this deploy.");
  }
  const ids = { workspaceId: logs.workspaceId, deployId };
  const { neededMiB, limitMiB, ...metrics } = await actor.call<Metrics>("get_metrics", ids);
  const claims = { reason: "To rule out that the nodes are short of memory.", taskId, evidence: [evidenceRef] };
  const pool = await actor.callWithApproval<Pool>("inspect_node_pool", ids, claims, page);
  const plan = await actor.call<Plan>("plan_recovery", ids);

  const freeMiB = Math.min(...pool.nodes.map((node) => node.freeMiB));
  const fits = neededMiB > limitMiB && freeMiB > neededMiB && logs.lines.some((line) => line.endsWith("OOMKilled"));
  const finding: Finding = {
    diagnosis: `${plan.from} needs ${neededMiB} MiB and its limit is ${limitMiB}. Each node has ${freeMiB} MiB or more free.`,
    confidence: fits ? "high" : "low",
    evidence: [evidenceRef, metrics.evidenceRef, pool.evidenceRef],
    revision: plan.to,
  };
  return { actor, ids, finding, request: `Rollback ${deployId} to ${plan.to} in ${plan.environment}` };
}

export function startOpsAgent(
  self: Actor,
  page: Pager,
  callerOf: (authorization: string | undefined) => Promise<string | undefined>,
): Promise<RunningAgent> {
  const tasksByMessage = new Map<string, string>();
  const proposals = new Map<string, Proposal>();

  /** Gives the task's next state, and what to say with it. */
  async function work(request: RequestContext, bus: ExecutionEventBus): Promise<[state: string, text: string]> {
    const { taskId, contextId, context } = request;
    if (!context.user?.isAuthenticated) return ["TASK_STATE_REJECTED", "Send a token for this agent."];
    const known = proposals.get(taskId);
    if (known) {
      // A message that says "done" proves nothing.
      const { revision, status } = await known.actor.call<Record<string, string>>("get_deploy", known.ids);
      if (status === "ready") return ["TASK_STATE_COMPLETED", `The deploy is ready on ${revision}.`];
      return ["TASK_STATE_AUTH_REQUIRED", known.request];
    }
    const proposal = await diagnose(self, page, request);
    proposals.set(taskId, proposal);
    const artifact = { artifactId: "finding", parts: [{ data: proposal.finding }] };
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
    return ["TASK_STATE_AUTH_REQUIRED", proposal.request];
  }

  async function execute(request: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const { taskId, contextId, task, userMessage, context } = request;
    // The gate marks a repeated message and still forwards it. Not doing the work twice is the agent's job.
    const key = JSON.stringify([context.user?.userName, userMessage.messageId]);
    const first = tasksByMessage.get(key);
    if (first && !task) {
      bus.publish(AgentEvent.message(Message.fromJSON({ ...says("I have this already."), referenceTaskIds: [first] })));
      return;
    }
    tasksByMessage.set(key, taskId);
    const status = { state: "TASK_STATE_WORKING" };
    bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status })));
    const [state, text] = await work(request, bus).catch(({ message }) => ["TASK_STATE_FAILED", message]);
    bus.publish(statusUpdate(taskId, contextId, state, says(text)));
  }

  const cancelTask = (): Promise<void> => Promise.reject(new Error("This agent's tasks cannot be canceled."));
  return startAgent(
    "diagnose-deploy",
    "Finds out why a deploy fails.",
    { execute, cancelTask },
    async ({ headers }) => {
      const caller = await callerOf(headers.authorization);
      return { isAuthenticated: caller !== undefined, userName: caller ?? "" };
    },
  );
}
