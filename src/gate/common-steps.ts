// The steps that both protocols have.
import { keyOfRefusal } from "../audit/trail.js";
import { OTHER } from "../contract/names.js";
import type { GateCall } from "./call.js";
import { refuse, STORE_DOWN } from "./decision.js";
import type { Step } from "./step.js";

type AnyStep = Step<unknown, unknown>;

const UNLISTED = refuse("unlisted", "The gateway does not list this name. Check it, or have it added.");

/**
 * The gate has no rules for an agent or server that is labelled `other`. Under `auth`, only an Envoy with another config
 * routes an unlisted name, and that config may count on the gate for conditions.
 */
export function listedName(call: GateCall): AnyStep {
  const { name, target } = call;
  return {
    checkHead: () => (name === OTHER || (call.config.auth && !target) ? UNLISTED : undefined),
    judgeAgain(now) {
      const passesUnlisted = !now.config.auth && now.config[now.protocol].targets.unlisted === "pass";
      return target && !now.target && !passesUnlisted ? UNLISTED : undefined;
    },
  };
}

/** Writes a row for each refusal and each replay. */
export function auditStops(call: GateCall): AnyStep | undefined {
  if (!call.hasTrail) return undefined;
  const { trail } = call.services;
  let key: string | undefined = keyOfRefusal(call.id);
  return {
    // This step is the last, so the call is forwarded.
    admit(): undefined {
      key = undefined;
    },
    async stopped(stop) {
      if (stop.kind === "replay") return trail.after({ ...call.correlation, event: "replayed" });
      if (stop.isRoutine) return;
      const entry = { ...call.correlation, event: "refused", outcome: stop.failure.reason } as const;
      if (stop !== STORE_DOWN) return trail.after(entry);
      // A write's "call" row may have been stored though the store reported a failure. This row says that the call
      // did not run. The writer keeps it until the store is back, and the refusal does not wait for that.
      if (call.isWrite) void trail.after(entry, { key });
    },
  };
}
