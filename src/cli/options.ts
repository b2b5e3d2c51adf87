// Options that several commands share. A flag wins over its variable, which wins over the file.
import { type Command, InvalidArgumentError, Option } from "commander";
import type * as z from "zod";
import type { Claims } from "../access/decision.js";
import type { Address } from "../base/address.js";
import type { Overrides } from "../config/schema.js";
import { bodyLimit } from "../config/schema.js";
import { address } from "../config/values.js";
import { isObject } from "../envelope/parsed.js";

export interface ConfigOptions extends Overrides {
  readonly config?: string;
}

const BOOLEANS: ReadonlyMap<string, boolean> = new Map([
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
]);

function parseBoolean(text: string): boolean {
  const value = BOOLEANS.get(text.toLowerCase());
  if (value === undefined) throw new InvalidArgumentError("Write true or false.");
  return value;
}

/** Checks a flag by the rule for the same key in the file. */
export function parseWith<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const result = schema.safeParse(input);
  if (!result.success) throw new InvalidArgumentError(`To mend it, ${result.error.issues[0]?.message}.`);
  return result.data;
}

export function parseAddressFlag(text: string): Address {
  return parseWith(address, text);
}

export function addressOption(flags: string, description: string, fallback: string): Option {
  return new Option(flags, description).argParser(parseAddressFlag).default(parseAddressFlag(fallback), fallback);
}

/** An option that `WAYBILL_<NAME>` can also give. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`WAYBILL_${option.name().replaceAll("-", "_").toUpperCase()}`);
}

export function tokenOption(): Option {
  return new Option("--token-env <variable>", "the variable that holds a bearer token for this run only");
}

function parseClaims(text: string): Claims {
  const fix = `Write a token's payload as a JSON object, such as '{"sub":"ci-bot","roles":["support"]}'.`;
  try {
    const claims: unknown = JSON.parse(text);
    if (isObject(claims)) return claims;
  } catch {}
  throw new InvalidArgumentError(fix);
}

export function claimsOption(description: string): Option {
  return new Option("--claims <json>", description).argParser(parseClaims);
}

/** On if it is given with no value. */
export function switchSetting(flag: string, description: string): Option {
  return setting(`${flag} [boolean]`, description).preset("true").argParser(parseBoolean);
}

/** Everything that changes a verdict, so that `explain` and `serve` agree. */
export function withLabelOptions(command: Command): Command {
  const enable = (protocol: string): Option =>
    switchSetting(`--enable-${protocol}`, `label ${protocol.toUpperCase()} requests (default: true)`);
  const maxBodyBytes = setting("--max-body-bytes <bytes>", "refuse larger bodies (default: 16777216)");
  return command
    .addOption(enable("a2a"))
    .addOption(enable("mcp"))
    .addOption(maxBodyBytes.argParser((text) => parseWith(bodyLimit, Number(text))));
}
