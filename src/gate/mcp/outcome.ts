// Waits for the result of an MCP call, and says how it ended: in the access log, in the metrics, and to later steps.
import { errorCodeOf } from "../../envelope/error-reply.js";
import { toolInMetrics } from "../tool-monitor.js";
import type { PendingCall } from "./pending-call.js";
import type { McpReader, McpRequest, McpStep } from "./reader.js";

function pendingCallOf(mcp: McpReader, { auditedArguments }: McpRequest): PendingCall {
  const { call } = mcp;
  return {
    id: mcp.progress.spend?.spendId ?? call.id,
    name: call.metricName,
    method: call.method,
    tool: toolInMetrics(call.target, call.labels.mcp_toolname),
    prompt: call.labels.mcp_promptname,
    startedAt: Date.now(),
    rpcId: mcp.expectsAnswer ? call.labels.rpc_id : undefined,
    isWrite: call.isWrite,
    isAudited: mcp.isAudited,
    correlation: call.correlation,
    fields: mcp.toolRule?.audit ?? [],
    arguments: auditedArguments,
    ...mcp.progress.spend,
  };
}

export function outcome(mcp: McpReader): McpStep {
  const { notes, services } = mcp.call;

  function end(pending: PendingCall, outcome: string): void {
    mcp.progress.outcome = outcome;
    if (outcome !== "none") services.monitor.endedMcp(pending, outcome, mcp.session.isOldTransport);
  }

  return {
    readsReply: mcp.expectsAnswer || mcp.isResuming,
    admit(request): undefined {
      if (mcp.expectsAnswer || mcp.isAudited) mcp.progress.pending = pendingCallOf(mcp, request);
    },
    read({ answer }): undefined {
      if (!answer || !mcp.progress.pending) return;
      notes.mcp_outcome = answer.outcome;
      notes.rpc_error_code = errorCodeOf(answer.reply);
      end(mcp.progress.pending, answer.outcome);
    },
    async beforePassing() {
      const { pending, proofOfNoRun, outcome } = mcp.progress;
      if (!pending || !proofOfNoRun || outcome !== undefined) return;
      notes.mcp_outcome = "not_run";
      end(pending, "not_run");
    },
    finish(isCut) {
      const { pending, outcome, suspendedMs } = mcp.progress;
      if (!pending && isCut) services.monitor.ended("mcp", mcp.call.metricName, mcp.call.method, "cut");
      if (!pending || outcome !== undefined) return;
      if (isCut) end(pending, "cut");
      else if (suspendedMs === undefined) end(pending, pending.rpcId === undefined ? "none" : "lost");
    },
  };
}
