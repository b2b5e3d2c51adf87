// An MCP call that has been forwarded, and the record of how it ended.
import type { Spend } from "../../approvals/ending.js";
import type { AuditEntry, Correlation } from "../../audit/trail.js";
import { objectText } from "../../envelope/json-text.js";

/** Plain JSON, because another replica may be the one that sees the result. It is stored, so only add to it. */
export interface PendingCall {
  readonly id: string;
  /** The server's name in metrics. */
  readonly name: string;
  readonly method: string;
  /** The tool's name in metrics. */
  readonly tool?: string | undefined;
  /** The prompt's label. */
  readonly prompt?: string | undefined;
  /** In milliseconds since 1970. */
  readonly startedAt?: number | undefined;
  /** As JSON text. Undefined if the label stage could not read it. */
  readonly rpcId?: string | undefined;
  readonly isWrite: boolean;
  readonly isAudited: boolean;
  readonly correlation: Correlation;
  /** The fields of its result that the trail holds. */
  readonly fields: readonly string[];
  /** The same fields of its arguments, as JSON text. */
  readonly arguments?: string | undefined;
  /** The approval that it has spent. */
  readonly approvalId?: string | undefined;
  readonly spendId?: string | undefined;
  /** Of the task that it may begin, or that it names. */
  readonly origin?: CallOrigin | undefined;
}

/** The call that began a task. It is stored too. */
export interface CallOrigin {
  readonly method: string;
  /** The tool's label. */
  readonly tool?: string | undefined;
  readonly prompt?: string | undefined;
  /** The name of a tool that is labelled `other`. */
  readonly rawName?: string | undefined;
  /** The conditions that its arguments met, which stand in for the arguments. */
  readonly conditions?: string | undefined;
  /** Its arguments were judged or approved, and later input would not be. */
  readonly takesNoInput?: boolean | undefined;
}

export function spendOf(call: PendingCall | undefined): Spend | undefined {
  return call?.approvalId === undefined ? undefined : { approvalId: call.approvalId, spendId: call.spendId };
}

/** Both are JSON text. */
export function detailsOf(values: string | undefined, result?: string): string | undefined {
  if (values === undefined && result === undefined) return undefined;
  return objectText([
    ["arguments", values],
    ["result", result],
  ]);
}

/** A read has one row, when it ends. A write had its first row, with the arguments, before it was forwarded. */
export function outcomeEntry(call: PendingCall, outcome: string, result?: string): AuditEntry {
  const details = detailsOf(call.isWrite ? undefined : call.arguments, result);
  return { ...call.correlation, event: call.isWrite ? "outcome" : "call", outcome, details, ends: call.id };
}
