// The rows of an MCP call: one before a write, and one when a call ends.

import { keyOfLoss } from "../../audit/trail.js";
import type { Database } from "../../store/tables.js";
import { HOLD_BYTES } from "../reply/judge.js";
import { holdingLimit } from "../room.js";
import { auditedResult } from "./audited.js";
import { resultDemand } from "./demands.js";
import { detailsOf, outcomeEntry } from "./pending-call.js";
import type { McpReader, McpStep } from "./reader.js";

export function auditCall({ call, isAudited, toolRule }: McpReader): McpStep | undefined {
  if (!isAudited) return undefined;
  const { trail } = call.services;
  return {
    async admit({ auditedArguments }): Promise<undefined> {
      trail.checkRoom();
      // An approved call's row is written when its approval is spent.
      if (!call.isWrite || toolRule?.approval) return;
      await trail.before({ ...call.correlation, event: "call", details: detailsOf(auditedArguments), opens: call.id });
    },
  };
}

/** Writes the outcome's row, and with it what earlier steps have added to `outcomeWrites`. */
export function recordOutcome(mcp: McpReader): McpStep {
  const { services } = mcp.call;
  let isRecorded = false;

  /** The call has run, so its result goes to the client even if the store is down. */
  async function record(result?: string): Promise<void> {
    const { pending, outcome, outcomeWrites } = mcp.progress;
    if (!pending || outcome === undefined || isRecorded) return;
    isRecorded = true;
    const writeAll = async (db: Database): Promise<void> => {
      for (const write of outcomeWrites) await write.run(db);
    };
    const change = outcomeWrites.length > 0 ? writeAll : undefined;
    if (pending.isAudited) {
      const bytes = outcomeWrites.reduce((sum, write) => sum + (write.bytes ?? 0), 0);
      const key = outcome === "lost" ? keyOfLoss(pending.id) : pending.id;
      await services.trail.after(outcomeEntry(pending, outcome, result), { key, change, bytes });
    } else if (change && services.store) {
      await services.attempt(services.store.ready().then(change));
    }
  }

  return {
    admit(): undefined {
      const { pending, spend } = mcp.progress;
      // A call that is being resumed waits in the store, and needs no lease.
      if (pending?.isAudited && !mcp.isResuming && (pending.isWrite || spend)) services.trail.hold(pending.id);
    },
    beginReply: (status) =>
      mcp.progress.pending?.isAudited ? resultDemand(status, HOLD_BYTES, holdingLimit(mcp.call.config)) : undefined,
    async read({ answer }): Promise<undefined> {
      if (answer) await record(auditedResult(answer.reply, mcp.progress.pending?.fields ?? []));
    },
    beforePassing: () => record(),
    mayLeave: (lastChance) => lastChance || !mcp.progress.pending?.isAudited || mcp.progress.outcome !== undefined,
    async finish(isCut) {
      const { pending, suspendedMs } = mcp.progress;
      if (pending && suspendedMs !== undefined && !isCut) services.trail.release(pending.id);
      await record();
      if (isCut && !pending?.isAudited && mcp.call.hasTrail) {
        await services.trail.after({ ...mcp.call.correlation, event: "call", outcome: "cut" });
      }
    },
  };
}
