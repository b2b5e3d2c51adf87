// The gate's own answers to a tool call. They are results and not errors, so that the model reads them.
import type { GateCall } from "../call.js";
import { type Refusal, withStatus } from "../decision.js";

/** From 2026-07-28 on, a result must say what type it is. */
export function isModern({ labels: { mcp_version = "none" } }: GateCall): boolean {
  return mcp_version !== "none" && mcp_version >= "2026";
}

export function replyWith({ labels }: GateCall, member: "result" | "error", json: string | undefined): string {
  return `{"jsonrpc":"2.0","id":${labels.rpc_id},"${member}":${json}}`;
}

export function asToolResult(call: GateCall, { failure }: Refusal, meta?: object): Refusal {
  // With no id there is nothing for a result to answer.
  if ((call.labels.rpc_id ?? "null") === "null") return withStatus(failure, 400);
  const result = {
    resultType: isModern(call) ? "complete" : undefined,
    isError: true,
    content: [{ type: "text", text: `${failure.reason}: ${failure.message}` }],
    _meta: meta,
  };
  return { ...withStatus(failure, 200), json: replyWith(call, "result", JSON.stringify(result)) };
}
