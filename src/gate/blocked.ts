// Refuses a call that a block applies to, under `auth.mode: observe` too.
import { ANY_TOOL, type Block, type CalledTool, holderOf } from "../access/blocks.js";
import { itemNameOf, OTHER } from "../contract/names.js";
import type { GateCall } from "./call.js";
import { type Refusal, refuse, STORE_DOWN } from "./decision.js";
import type { Step } from "./step.js";

/** The operator's reason, and how far the block reaches, are not for the caller. */
export const BLOCKED: Refusal = refuse(
  "blocked",
  "The gateway's operator has blocked this call. Do not retry; report that.",
);

export const CUT_BY_BLOCK = refuse(
  "blocked",
  "The gateway's operator has blocked this call, so it was cut off. It may have run. Do not retry; report that.",
);

function toolOf({ protocol, method, labels }: GateCall): CalledTool {
  // A lenient server may take a method that we do not know for a tool call.
  if (protocol === "mcp" && method === OTHER) return ANY_TOOL;
  if (labels.mcp_toolname === OTHER) return labels.raw_name ?? ANY_TOOL;
  return labels.mcp_toolname && itemNameOf(labels.mcp_toolname);
}

/** The block that applies to this call, or with `tool` to its caller's call of that tool on the same server. */
export function blockOn(call: GateCall, tool?: string): Block | undefined {
  const { current } = call.services.blocks;
  if (current.blocks.length === 0) return undefined;
  return current.find(holderOf(call.token), call.name, tool ?? toolOf(call));
}

/** The blocks that keep this call's caller from single tools of its server. */
export function toolBlocksOn({ services, token, name }: GateCall): Block[] {
  const { current } = services.blocks;
  return current.blocks.length === 0 ? [] : current.onTools(holderOf(token), name);
}

export function blocked(call: GateCall): Step<unknown, unknown> {
  const judge = (): Refusal | undefined => (call.services.blocks.isLoaded ? blockOn(call) && BLOCKED : STORE_DOWN);
  // Again for the body, since the client chooses when that ends.
  return { checkHead: judge, admit: judge, judgeAgain: () => blockOn(call) && CUT_BY_BLOCK };
}
