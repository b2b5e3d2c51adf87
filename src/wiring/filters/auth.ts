import type { Config } from "../../config/config.js";
import type { Share } from "./filter.js";

export function authFilter(_config: Config): Share[] {
  return [];
}
