// The rows of an A2A call: one before and one after a write, and one for each new state of its task.
import { lastState } from "../../audit/trail.js";
import type { Database } from "../../store/tables.js";
import type { GateCall } from "../call.js";
import type { A2aReader, A2aStep } from "./reader.js";

/** Polling shows the same state again and again. A later call may also lack the incident that the first had. */
async function auditState(call: GateCall, taskId: string, state: string): Promise<void> {
  const { store, trail, monitor } = call.services;
  const findLast = (db: Database) => lastState(db, call.name, taskId);
  // If the store cannot say, a state that is recorded twice is better than one that is missing.
  const last = await store
    ?.ready()
    .then(findLast)
    .catch((error) => void monitor.failed(error));
  call.correlation = { ...call.correlation, incidentId: call.correlation.incidentId ?? last?.incidentId };
  if (last?.outcome === state) return;
  // The same state may be waiting in the writer's backlog.
  const unless = async (db: Database): Promise<boolean> => (await findLast(db))?.outcome === state;
  await trail.after({ ...call.correlation, event: "task_state", outcome: state }, { unless });
}

export function audit(a2a: A2aReader): A2aStep | undefined {
  const { call } = a2a;
  if (!call.hasTrail) return undefined;
  const { trail } = call.services;
  let lastSeen: string | undefined;
  return {
    async admit(): Promise<undefined> {
      // A read has no row now, but its reply may need one.
      if (!call.isWrite) return void trail.checkRoom();
      const outcome = call.notes.a2a_duplicate ? "duplicate" : undefined;
      await trail.before({ ...call.correlation, event: a2a.isSend ? "handoff" : "call", outcome, opens: call.id });
      trail.hold(call.id);
    },
    async read({ isError, facts: [facts] = [] }): Promise<undefined> {
      if (isError || facts?.state === undefined || facts.state === lastSeen) return;
      lastSeen = facts.state;
      await auditState(call, facts.taskId ?? "", facts.state);
    },
    async finish(isCut) {
      const entry = { ...call.correlation, outcome: a2a.outcome };
      if (call.isWrite) await trail.after({ ...entry, event: "outcome", ends: call.id });
      else if (isCut) await trail.after({ ...entry, event: "call" });
    },
  };
}
