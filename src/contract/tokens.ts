/** How long past its `exp` a token is still good: Envoy's default for `clock_skew_seconds`. */
export const CLOCK_SKEW_SECONDS = 60;
