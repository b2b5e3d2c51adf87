import type { GateCall } from "../call.js";
import type { Step } from "../step.js";

export function exchangedToken(_call: GateCall): Step<unknown, unknown> | undefined {
  return undefined;
}
