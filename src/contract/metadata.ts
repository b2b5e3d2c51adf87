// Envoy's dynamic metadata, which filters can write and clients cannot.

/** Where Waybill writes its labels and notes. */
export const METADATA_NAMESPACE = "waybill";

/** Where jwt_authn writes the claims of a verified token. */
export const CALLER_NAMESPACE = "envoy.filters.http.jwt_authn";

/** The key of the claims in that namespace, which a provider sets with `payload_in_metadata`. */
export const CALLER_KEY = "caller";
/** Istio has no setting for the key, and always uses this one. */
export const ISTIO_CALLER_KEY = "payload";
/** In the order in which the gate tries them. */
export const CALLER_KEYS: readonly string[] = [CALLER_KEY, ISTIO_CALLER_KEY];
