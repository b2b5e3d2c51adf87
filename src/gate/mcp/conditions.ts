// Judges the arguments of a tool that the caller may use only on conditions.
import { judgeArguments, judgeRequest, type Unmet, unmetInWords } from "../../access/conditions.js";
import { lockedArguments } from "../../access/locked-arguments.js";
import { objectText } from "../../envelope/json-text.js";
import { finishInTurns } from "../../envelope/sliced.js";
import { grantWithdrawn, unlessObserved, unlessObservedAgain } from "../access.js";
import type { GateCall } from "../call.js";
import { type Refusal, refuse } from "../decision.js";
import type { McpReader, McpStep } from "./reader.js";
import { asToolResult } from "./tool-result.js";

/** Where several rules offer the tool, the message shows this many of the ways to meet one. */
const MAX_ALTERNATIVES = 5;

function failure({ labels }: GateCall, unmet: readonly Unmet[]): Refusal {
  const reasons = [...new Set(unmet.map(unmetInWords))].slice(0, MAX_ALTERNATIVES).join("; or else ");
  return refuse("condition_failed", `The gateway did not run ${labels.mcp_toolname}. For you, ${reasons}.`);
}

/** An HTTP+SSE client ignores the body of a 200, and would wait for a result on its stream. */
export function forModel({ call, session }: McpReader, refusal: Refusal): Refusal {
  return session.isOldTransport ? refusal : asToolResult(call, refusal);
}

export function conditions(mcp: McpReader): McpStep | undefined {
  const { call } = mcp;
  const { decision } = call;
  if (decision.result !== "conditional") return undefined;
  let latest = call;
  /** Only the arguments that conditions ask about, as JSON text. A condition on any other is later taken as unmet. */
  let kept: string | undefined;

  function judgeAgain(now: GateCall): Refusal | undefined {
    latest = now;
    if (kept === undefined || now.decision.result !== "conditional") return undefined;
    const isAllowed = judgeArguments(now.decision.grants, kept).result === "allowed";
    return isAllowed ? undefined : unlessObservedAgain(now, grantWithdrawn(now));
  }

  return {
    readsBody: true,
    async admit({ body }) {
      const tool = { name: call.name, tool: call.labels.mcp_toolname };
      const locked = lockedArguments(call.config, call.services.lock.current, tool);
      const judged = new Map<string, string>();
      const verdict = await finishInTurns(judgeRequest(decision.grants, body, locked, judged));
      // A copy, since a part of a string keeps the whole of it alive.
      kept = Buffer.from(objectText([...judged])).toString();
      if (verdict.result === "allowed") call.notes.rule = verdict.rule;
      const refusal = verdict.result === "denied" && unlessObserved(call, forModel(mcp, failure(call, verdict.unmet)));
      return refusal || (latest === call ? undefined : judgeAgain(latest));
    },
    judgeAgain,
  };
}
