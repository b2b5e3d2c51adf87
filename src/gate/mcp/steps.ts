import { accessRules } from "../access.js";
import { blocked } from "../blocked.js";
import type { GateCall } from "../call.js";
import { auditStops, listedName } from "../common-steps.js";
import { backendCredential } from "../credential/step.js";
import { StepRunner } from "../step-runner.js";
import { aliases } from "./aliases.js";
import { approvalSteps } from "./approval/steps.js";
import { auditCall, recordOutcome } from "./audit.js";
import { conditions } from "./conditions.js";
import { drifted } from "./drifted.js";
import { endpoint } from "./endpoint.js";
import { eventIds } from "./event-ids.js";
import { listCapability } from "./list-capability.js";
import { listChanges } from "./list-changes.js";
import { lists } from "./lists/step.js";
import { outcome } from "./outcome.js";
import { postedCalls } from "./posted-calls.js";
import { privateResults } from "./private-results.js";
import { McpReader } from "./reader.js";
import { resumption } from "./resumption.js";
import { ownSession } from "./session-owner.js";
import { taskSteps } from "./tasks/steps.js";

/** What the gate does with an MCP call, in order. */
export function mcpSteps(call: GateCall): StepRunner {
  const mcp = new McpReader(call);
  const approval = approvalSteps(mcp);
  const tasks = taskSteps(mcp);
  return new StepRunner(mcp, [
    listedName(call),
    // These four come before every step that spends, stores or fetches anything for the call.
    blocked(call),
    accessRules(call),
    drifted(mcp),
    conditions(mcp),
    approval.checkable,
    // From here on, a session that the request names is the caller's own.
    ownSession(mcp),
    tasks.requests,
    postedCalls(mcp),
    backendCredential(call),
    auditCall(mcp),
    approval.redemption,
    aliases(mcp),
    // No step from here on refuses a request, so none starts a timer for a call that is not forwarded.
    resumption(mcp),
    // Need not look an id up if `resumption` has found a call by it.
    eventIds(mcp),
    // May answer a GET itself, but only one that resumes no call.
    listChanges(mcp),
    approval.notRun,
    // Needs the approval that `redemption` spent, and waits for another stream if `resumption` says so.
    outcome(mcp),
    // A new task has its owner before a retry could be told its id.
    tasks.replies,
    // Adds its write to those that `recordOutcome` then makes in one transaction.
    approval.storedResult,
    recordOutcome(mcp),
    lists(mcp),
    listCapability(mcp),
    privateResults(mcp),
    endpoint(mcp),
    auditStops(call),
  ]);
}
