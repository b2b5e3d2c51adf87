import type { Change, Edit, Stop } from "../decision.js";
import { storeFailed } from "../services.js";
import type { Deciding } from "../step.js";
import type { A2aReader, A2aStep } from "./reader.js";

/** `ownership: observe`: the step records owners as usual, and its first refusal is logged and not carried out. */
export function observing(step: A2aStep, { call, isSend }: A2aReader): A2aStep {
  const { monitor } = call.services;

  async function observe(decide: () => Deciding<Stop | Change | Edit>): Promise<undefined> {
    const decision = await Promise.resolve(decide()).catch((error) => storeFailed(call.services, error));
    if (decision?.kind !== "refusal" || call.notes.would_refuse) return;
    call.notes.would_refuse = decision.failure.reason;
    monitor.wouldRefuse(call, decision.failure.reason, decision.failure.message);
  }

  return {
    checkHead: () => observe(() => step.checkHead?.()),
    admit: (request) => observe(() => step.admit?.(request)),
    read: (message) => observe(() => step.read?.(message)),
    // It waits only for a new task's owner, and cuts nothing.
    mayLeave: (lastChance) => lastChance || !isSend || call.notes.a2a_events !== undefined,
  };
}
