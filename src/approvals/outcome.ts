// How the call of a spent approval stands.
import { isObject } from "../envelope/parsed.js";
import type { ApprovalRow } from "../store/tables.js";

const MAX_ERROR_LENGTH = 2000;

/** The outcomes of a call that ran and did not do its work. */
export const FAILURES: readonly string[] = ["tool_error", "rpc_error", "input_required"];

/** Those of a call that may or may not have run. */
export const UNKNOWNS: readonly string[] = ["lost", "cut"];

interface Reply {
  readonly error?: { readonly message?: unknown } | null;
  readonly result?: { readonly resultType?: unknown; readonly isError?: unknown; readonly content?: unknown };
}

/** For the rows that 0.1.0 stored, which have no `outcome`. */
export function outcomeInReply(json: string): string {
  const { error, result }: Reply = JSON.parse(json);
  if (error) return "rpc_error";
  if (result?.resultType === "input_required" || result?.resultType === "task") return result.resultType;
  return result?.isError === true ? "tool_error" : "ok";
}

/** `running`, `lost`, or one of the gate's outcomes. Undefined unless the approval is spent. */
export function runOutcomeOf(row: ApprovalRow, now: number): string | undefined {
  if (row.status !== "spent") return undefined;
  if (row.outcome !== null) return row.outcome;
  if (row.reply !== null) return outcomeInReply(row.reply);
  return now < (row.running_until ?? 0) ? "running" : "lost";
}

/** When the approval came to its end, or its gate last knew that its call was running. */
export function endOf(row: ApprovalRow): number {
  const times =
    row.status === "spent" ? [row.ended_at, row.running_until, row.spent_at] : [row.revoked_at, row.decided_at];
  return times.find((time) => time !== null) ?? row.created_at;
}

/** What the server said, if the call failed and its reply is still stored. */
export function errorOf(row: ApprovalRow, now: number): string | undefined {
  if (row.reply === null || !FAILURES.includes(String(runOutcomeOf(row, now)))) return undefined;
  const { error, result }: Reply = JSON.parse(row.reply);
  const parts = Array.isArray(result?.content) ? result.content.map((part) => isObject(part) && part.text) : [];
  const text = [error?.message, ...parts].filter((part) => typeof part === "string").join("\n");
  return text.slice(0, MAX_ERROR_LENGTH) || undefined;
}
