/** Where a plain Envoy serves clients, unless `--listener` says otherwise. */
export const DEFAULT_LISTENER = "127.0.0.1:10000";

/** The `publicUrl` of a config that `waybill add` creates. */
export const LOCAL_URL = `http://${DEFAULT_LISTENER}`;
