import { ACCESS_LOG_RECIPE, readRecipe } from "../recipe.js";

interface AccessLog {
  readonly typed_config: { readonly log_format: { readonly json_format: Record<string, string> } };
}

/** The recipe's logger. `claimsKey` is where the platform's jwt_authn puts a token's claims. */
export function accessLog(claimsKey = "caller"): AccessLog {
  const logger = readRecipe(ACCESS_LOG_RECIPE).getIn(["http_connection_manager", "access_log", 0]);
  return JSON.parse(JSON.stringify(logger).replaceAll("jwt_authn:caller:", `jwt_authn:${claimsKey}:`));
}
