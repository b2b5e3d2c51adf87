// Which config a command reads. Only `serve` goes by its flag and variable alone, since it must run with no file.
import { existsSync } from "node:fs";
import { CommanderError, type Option } from "commander";
import { setting } from "./options.js";
import { EXIT } from "./output.js";

export const DEFAULT_CONFIG = "waybill.yaml";

export function configOption(fallback: string = `./${DEFAULT_CONFIG}`): Option {
  return setting("-c, --config <file>", `the config file (default: ${fallback})`);
}

/** `given` is the value of `configOption`. Undefined stands for the built-in defaults. */
export function findConfig(given: string | undefined): string | undefined {
  return given ?? (existsSync(DEFAULT_CONFIG) ? DEFAULT_CONFIG : undefined);
}

/** For a command to which the defaults mean nothing. It is wrong usage, since some commands answer "no" with the exit code 1. */
export function requireConfig(given: string | undefined): string {
  const file = findConfig(given);
  if (file !== undefined) return file;
  const message =
    `error: this folder has no ${DEFAULT_CONFIG}; give the gateway's config with --config FILE or WAYBILL_CONFIG, ` +
    "or create one with waybill add NAME URL";
  console.error(message);
  throw new CommanderError(EXIT.usage, "waybill.noConfig", message);
}
