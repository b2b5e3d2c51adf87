// The terms on which MCP's steps read a response.
import type { GateCall } from "../call.js";
import { type Demand, HOLD_BYTES } from "../reply/judge.js";
import { holdingLimit } from "../room.js";

/** Only a 200 carries a result. A 202, or an error, may come with a word of plain text. */
export function resultDemand(status: number, holdBytes: number, maxBytes: number): Demand {
  return { holdBytes, maxBytes, text: status === 200 ? "withhold" : "pass" };
}

/** For a step that edits some documents, and has no objection to the rest. */
export function editingDemand({ config }: GateCall, holdBytes = HOLD_BYTES): Demand {
  return { holdBytes, maxBytes: holdingLimit(config), text: "pass", edits: true };
}
