// The response headers that speak to shared caches. Envoy and the gate treat them alike.

/** A CDN or a proxy obeys these before it looks at Cache-Control, and likewise any header that ends in `VENDORS`. */
export const CACHE_ORDERS: readonly string[] = [
  "cdn-cache-control",
  "surrogate-control",
  "edge-control",
  "x-accel-expires",
];
export const VENDORS = "-cache-control";

/** Directives of Cache-Control. `private` with a value leaves the rest of the response to shared caches. */
export const ON_SHARING: readonly string[] = ["public", "private", "s-maxage"];
