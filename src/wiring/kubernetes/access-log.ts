import type { Config } from "../../config/config.js";
import { ACCESS_LOG_RECIPE, GATE_LOG_RECIPE, readRecipe } from "../recipe.js";

interface AccessLog {
  readonly typed_config: { readonly log_format: { readonly json_format: Record<string, string> } };
}

/** The recipes' logger. `claimsKey` is where the platform's jwt_authn puts a token's claims. */
export function accessLog({ gate }: Config, claimsKey = "caller"): AccessLog {
  const loggerIn = (recipe: string): AccessLog => {
    const logger = readRecipe(recipe).getIn(["http_connection_manager", "access_log", 0]);
    return JSON.parse(JSON.stringify(logger).replaceAll("jwt_authn:caller:", `jwt_authn:${claimsKey}:`));
  };
  const logger = loggerIn(ACCESS_LOG_RECIPE);
  const gateFields = gate && loggerIn(GATE_LOG_RECIPE).typed_config.log_format.json_format;
  Object.assign(logger.typed_config.log_format.json_format, gateFields);
  return logger;
}
