// All that the rest of the gate knows of approvals. `../steps.ts` gives each step its place.
import type { McpReader, McpStep } from "../reader.js";
import { checkable } from "./checkable.js";
import { notRun } from "./not-run.js";
import { redemption } from "./redemption.js";
import { storedResult } from "./stored-result.js";
import { APPROVAL_REFUSALS } from "./words.js";

export const APPROVAL_REASONS: readonly string[] = Object.keys(APPROVAL_REFUSALS);

type ApprovalSteps = Readonly<Record<"checkable" | "redemption" | "notRun" | "storedResult", McpStep | undefined>>;

export function approvalSteps(mcp: McpReader): ApprovalSteps {
  return {
    checkable: checkable(mcp),
    redemption: redemption(mcp),
    notRun: notRun(mcp),
    storedResult: storedResult(mcp),
  };
}
