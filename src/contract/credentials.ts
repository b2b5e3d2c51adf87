// What the gate and Envoy agree on about the keys and tokens that backends get.

/**
 * The metadata that carries an exchanged token. A header would go on to wherever an Envoy with another config sends
 * it, and the `waybill` namespace is meant for logs. An Envoy that knows no exchange does not accept this one.
 */
export const TOKEN_NAMESPACE = "waybill.token";

/** The longest key or exchanged token. Few servers accept a longer header. */
export const MAX_CREDENTIAL_BYTES = 16 * 1024;
