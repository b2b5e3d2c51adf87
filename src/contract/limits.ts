// The limits that Envoy needs on every platform, whatever that platform calls them.

/** Node drops a connection after about this many stream resets, and Envoy resets one stream for each request. */
export const RESETS_PER_CONNECTION = 1000;
/** So Envoy renews each connection to Waybill before that. */
export const REQUESTS_PER_CONNECTION = 900;
/** Envoy's circuit breakers allow 1024 of everything, and each open stream holds one. */
export const OPEN_REQUESTS = 100_000;
/** How long a stream may stay silent. */
export const STREAM_IDLE_TIMEOUT = "3600s";

/** A little above Waybill's limit, so that a client gets Waybill's 413, which says what to change. */
export function bufferLimit(maxBodyBytes: number): number {
  return maxBodyBytes + 1024 * 1024;
}
