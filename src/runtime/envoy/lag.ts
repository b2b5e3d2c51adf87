// Tells whether Envoy runs the plan of the config in force, from the digests that its health checks carry.
import { Gauge, type Registry } from "prom-client";
import { KEYS_MARK } from "../../contract/plan.js";

/** Each Envoy checks every second. */
const RECENT_MS = 3000;

/** `wanted` gives the digest of the config in force. The function that it returns takes each digest that is reported. */
export function watchEnvoyLag(registry: Registry, wanted: () => string | undefined): (digest: string) => void {
  /** Until an Envoy says otherwise, it runs the config that Waybill started with, and has those keys. */
  let latest = wanted();
  const [, firstKeys] = latest?.split(KEYS_MARK) ?? [];
  /** The wanted digest, once an Envoy has reported it. */
  let reached: string | undefined;
  /** When an Envoy last reported another one after that. Of several Envoys, one is enough. */
  let strayAt = Number.NEGATIVE_INFINITY;
  new Gauge({
    name: "waybill_envoy_behind",
    help: "1 while an Envoy does not run what the config in force asks of it.",
    registers: [registry],
    collect() {
      this.set(Number(wanted() !== undefined && (latest !== wanted() || performance.now() - strayAt < RECENT_MS)));
    },
  });
  return (digest) => {
    const [plan, keys = firstKeys] = digest.split(KEYS_MARK);
    // Keys that only one side can read are not compared.
    latest = keys && wanted()?.includes(KEYS_MARK) ? `${plan}${KEYS_MARK}${keys}` : plan;
    if (latest !== wanted()) {
      strayAt = performance.now();
      if (reached !== wanted()) reached = undefined;
    } else if (latest !== reached) {
      reached = latest;
      strayAt = Number.NEGATIVE_INFINITY;
    }
  };
}
