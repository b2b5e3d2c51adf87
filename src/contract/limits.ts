// The limits that Envoy needs on every platform, whatever that platform calls them.

/** Node drops a connection after about this many stream resets, and Envoy resets one stream for each request. */
export const RESETS_PER_CONNECTION = 1000;
/** So Envoy renews each connection to Waybill before that. */
export const REQUESTS_PER_CONNECTION = 900;
/** Envoy's circuit breakers allow 1024 of everything, and each open stream holds one. */
export const OPEN_REQUESTS = 100_000;
/** How long a stream may stay silent. */
export const STREAM_IDLE_TIMEOUT = "3600s";

/** The client connections that a plain Envoy keeps at once. */
export const CONNECTIONS = 50_000;
/** What a plain Envoy reads from one connection before it looks at its memory again. */
export const CONNECTION_BUFFER = 256 * 1024;

/** A little above Waybill's limit, so that a client gets Waybill's 413, which says what to change. */
export function bufferLimit(maxBodyBytes: number): number {
  return maxBodyBytes + 1024 * 1024;
}

/**
 * Envoy must be the one to close an idle connection, or a request can meet one that the backend is closing. Gunicorn
 * closes after 2 s, and uvicorn, Node and Apache after 5 s.
 */
export const BACKEND_IDLE_TIMEOUT = "1s";
