// In duplex mode the gate can send events of its own. It asks for that mode once a response's headers show an event
// stream, but then Envoy before 1.40 never passes on one that has already ended with no byte. These rules avoid that.
import type { GateCall } from "./call.js";
import { expectsAnswer } from "./mcp/reader.js";
import { canBeCut, isStanding } from "./standing.js";

/**
 * A server may well end an MCP GET at once, so the gate asks along with the request. For other calls that would cost too
 * much: it must then send back every byte of any reply, and can no longer put an error in the place of a short one.
 */
export function isDuplexFromStart(call: GateCall): boolean {
  return call.method === "stream" && canBeCut(call);
}

/** Nothing waits for an event in the reply to an MCP notification or answer. */
export function awaitsEvents(call: GateCall): boolean {
  return call.protocol !== "mcp" || isStanding(call) || expectsAnswer(call);
}
