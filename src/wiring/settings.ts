// The Envoy settings that every platform needs, whatever it calls them.
import type { Config, PartKey } from "../config/config.js";

export const LABEL_FILTER = "waybill";
export const STRIP_FILTER = "waybill.strip";
export const NAME_FILTER = "waybill.name";
export const GATE_FILTER = "waybill.gate";
export const WAYBILL_CLUSTER = "waybill";

/** The cluster of an opt-in part. */
export const partCluster = (part: PartKey): string => `${WAYBILL_CLUSTER}.${part}`;

/** Node drops a connection after about 1000 stream resets, and Envoy resets one stream for each request. */
export const REQUESTS_PER_CONNECTION = 900;
/** Envoy's circuit breakers allow 1024 of everything, and each open stream holds one. */
export const OPEN_REQUESTS = 100_000;
/** Envoy's 200 ms is too short for a large body. */
export const MESSAGE_TIMEOUT = "5s";
/** The gate waits for its store. */
export const GATE_MESSAGE_TIMEOUT = "10s";
/** How long a stream may stay silent. */
export const STREAM_IDLE_TIMEOUT = "3600s";

/** A little above Waybill's limit, so that a client gets Waybill's 413, which says what to change. */
export function bufferLimit({ maxBodyBytes }: Config): number {
  return maxBodyBytes + 1024 * 1024;
}

export function typeUrl(name: string): string {
  return `type.googleapis.com/envoy.${name}`;
}
