// The steps that both protocols have.
import { OTHER } from "../contract/names.js";
import type { GateCall } from "./call.js";
import { refuse, STORE_DOWN } from "./decision.js";
import type { Step } from "./step.js";

type AnyStep = Step<unknown, unknown>;

const UNLISTED = refuse("unlisted", "The gateway does not list this name. Check it, or have it added.");

/** The gate has no rules for an agent or server that is labelled `other`. */
export function listedName({ name }: GateCall): AnyStep | undefined {
  return name === OTHER ? { checkHead: () => UNLISTED } : undefined;
}

/** Writes a row for each refusal and each replay. */
export function auditStops(call: GateCall): AnyStep | undefined {
  if (!call.hasTrail) return undefined;
  const { trail } = call.services;
  return {
    async stopped(stop) {
      if (stop.kind === "replay") return trail.after({ ...call.correlation, event: "replayed" });
      const entry = { ...call.correlation, event: "refused", outcome: stop.failure.reason } as const;
      if (stop !== STORE_DOWN) return trail.after(entry);
      // The row that precedes a write may be in the store after all, and must not stand alone. Nobody waits for this.
      if (call.isWrite) void trail.after(entry);
    },
  };
}
