// The opt-in parts of `waybill serve`. Each is imported only if its key is in the config.
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Address } from "../config/address.js";
import { PART_KEYS, type PartKey } from "../config/config.js";
import type { LiveConfig } from "../config/live.js";
import type { Pages } from "../telemetry/admin.js";

/** A part that is listening. */
export interface Part {
  /** With the port that was given out. */
  readonly address: Address;
  /** Added to the admin server. */
  readonly pages?: Pages;
  /** A new config is in force. Never throws. */
  reload(): void;
  /** The process will stop soon; requests still arrive. */
  drain(): void;
  /** Stops listening, and waits this long for open requests. */
  close(timeoutMs: number): Promise<void>;
}

interface PartModule {
  start(live: LiveConfig, registry: Registry, log: Logger): Promise<Part>;
}

const PARTS: Readonly<Record<PartKey, () => Promise<PartModule>>> = {
  discovery: () => import("../discovery/part.js"),
  gate: () => import("../gate/part.js"),
  approvals: () => import("../approvals/part.js"),
};

/** Starts each part whose key is present, and yields it as soon as it runs. */
export async function* startParts(live: LiveConfig, registry: Registry, log: Logger): AsyncIterable<[PartKey, Part]> {
  for (const key of PART_KEYS.filter((each) => live.current[each])) {
    const { start } = await PARTS[key]();
    yield [key, await start(live, registry, log.child({ part: key }))];
  }
}
