// How the gate hands an exchanged token to Envoy.

/**
 * The metadata that carries it. A header would go on to whichever backend an Envoy with another config picks, and
 * the `waybill` namespace is meant for logs. An Envoy that knows no exchange does not accept this one.
 */
export const TOKEN_NAMESPACE = "waybill.token";
