import type { Config } from "../../config/config.js";
import type { Share } from "./filter.js";

export function accessFilter(_config: Config): Share[] {
  return [];
}
