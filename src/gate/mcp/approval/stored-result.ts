// Keeps what a retry of an approved call is told: that the call still runs, and then its result.
// If the call provably did not run, the retry gets the approval instead.

import { giveBack, renewLease, type Spend, settle } from "../../../approvals/ending.js";
import type { Excerpt } from "../../../envelope/excerpt.js";
import { itemsOf, membersOf } from "../../../envelope/json-text.js";
import { RENEW_EVERY_MS } from "../../../store/leases.js";
import { repeatWhileOpen } from "../../open-calls.js";
import type { Document } from "../../reply/judge.js";
import { holdingLimit } from "../../room.js";
import { resultDemand } from "../demands.js";
import { spendOf } from "../pending-call.js";
import type { McpReader, McpStep } from "../reader.js";

const MAX_STORED_BYTES = 1024 * 1024;
/** Leaves room for a reply's framing. */
const HOLD_BYTES = 2 * MAX_STORED_BYTES;

/** The call has run, and a retry must not be told that it may not have. */
function standIn(outcome: string): string {
  const text =
    `approval_result_not_stored: The call has run, and ended as "${outcome}". Its result was sent to the first ` +
    `caller, and is not valid JSON of at most ${MAX_STORED_BYTES} bytes, so it was not stored. Do not repeat the call.`;
  return JSON.stringify({ result: { isError: true, content: [{ type: "text", text }] } });
}

/** The text of `reply`, which is all of `document` or one item of a batch. Undefined if it cannot be stored. */
async function textOf(reply: Excerpt, document: Document): Promise<string | undefined> {
  const json = (document.heldBytes ?? 0) <= MAX_STORED_BYTES ? await document.json() : undefined;
  if (json === undefined || reply === document.root) return json;
  return itemsOf(json).find((item) => {
    const members = membersOf(item);
    return !members.has("method") && members.get("id") === reply.get("id")?.json;
  });
}

export function storedResult(mcp: McpReader): McpStep | undefined {
  const { services } = mcp.call;
  const { store } = services;
  if (!store || !(mcp.toolRule?.approval || mcp.isResuming)) return undefined;
  let isApproved = false;
  let isSettled = false;

  const renew = (spend: Spend, leaseMs?: number): Promise<void> => services.attempt(renewLease(store, spend, leaseMs));

  /** With no `reply`, a retry is told that the outcome was lost. */
  function end(outcome: string, reply?: string): void {
    const { pending, proofOfNoRun, outcomeWrites } = mcp.progress;
    const spend = spendOf(pending);
    if (!pending || !spend || isSettled) return;
    isSettled = true;
    if (proofOfNoRun) outcomeWrites.push({ run: (db) => giveBack(db, spend, pending.correlation, proofOfNoRun) });
    else outcomeWrites.push({ run: (db) => settle(db, mcp.call.config, spend, outcome, reply), bytes: reply?.length });
  }

  return {
    holdsReply: true,
    async admit(): Promise<undefined> {
      const spend = spendOf(mcp.progress.pending);
      if (!spend) return;
      isApproved = true;
      repeatWhileOpen(mcp.call.signal, RENEW_EVERY_MS, () => isSettled || renew(spend));
      if (mcp.isResuming) await renew(spend);
    },
    beginReply: (status) => (isApproved ? resultDemand(status, HOLD_BYTES, holdingLimit(mcp.call.config)) : undefined),
    async read({ answer, document }): Promise<undefined> {
      if (answer && isApproved) end(answer.outcome, (await textOf(answer.reply, document)) ?? standIn(answer.outcome));
    },
    async beforePassing() {
      if (mcp.progress.proofOfNoRun) end("not_run");
    },
    async finish(isCut) {
      const spend = spendOf(mcp.progress.pending);
      if (!spend || isSettled) return;
      if (isCut) end("cut");
      else if (mcp.progress.suspendedMs === undefined) end("lost");
      else await renew(spend, mcp.progress.suspendedMs);
    },
  };
}
