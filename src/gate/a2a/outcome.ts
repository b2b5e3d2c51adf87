// Says which task a call is about and how it ended: in the access log, in the metrics, and to the audit step.
import type { Facts } from "../../a2a/reply-facts.js";
import { errorCodeOf } from "../../envelope/error-reply.js";
import { asNote } from "../../label/call.js";
import type { GateCall } from "../call.js";
import { isRestricted } from "../reply/caching.js";
import type { A2aReader, A2aStep } from "./reader.js";

function note(call: GateCall, { taskId, contextId, state }: Facts): void {
  if (state) call.notes.a2a_task_state = state;
  if (contextId) call.notes.a2a_context_id = asNote(contextId);
  if (!taskId || taskId === call.correlation.taskId) return;
  call.notes.a2a_task_id = asNote(taskId);
  call.correlation = { ...call.correlation, taskId };
}

/** Notes the ids that the request names. It comes before any check, so that a refusal's log line and row have them. */
export function namedTask({ call, ids, headProblem }: A2aReader): A2aStep {
  const noteIds = (): void => note(call, { taskId: ids.get("task"), contextId: ids.get("context"), state: undefined });
  return {
    checkHead(): undefined {
      if (!headProblem) noteIds();
    },
    admit({ problem }): undefined {
      if (!problem && !ids.isChosenByClient) noteIds();
    },
  };
}

export function outcome(a2a: A2aReader): A2aStep {
  const { call } = a2a;
  let events = 0;
  return {
    // A reply that is read gets private cache headers. Nothing caches gRPC.
    readsReply: a2a.isKnownOperation || (isRestricted(call) && call.labels.a2a_binding !== "grpc"),
    beginReply(status): undefined {
      a2a.outcome = status < 300 ? "ok" : "error";
    },
    read({ document, isError, facts: [facts] = [] }): undefined {
      if (isError) {
        a2a.outcome = "error";
        if (a2a.isJsonRpc) call.notes.rpc_error_code = errorCodeOf(document.root);
        return;
      }
      call.notes.a2a_events = ++events;
      if (facts) note(call, facts);
      a2a.outcome = facts?.state ?? a2a.outcome;
    },
    finish(isCut) {
      if (isCut) a2a.outcome = "cut";
      call.services.monitor.ended("a2a", call.metricName, call.method, a2a.outcome);
    },
  };
}
