// The settings that only a restart can change.
import { isDeepStrictEqual } from "node:util";
import { type Config, PART_KEYS } from "../../config/config.js";
import type { Setback } from "./outcomes.js";

/** Settings that listeners were built with. */
const FIXED_AT_START = ["listen", "admin", "tls", "maxBodyBytes", "store", "registration"] as const;

/** The changes that need a restart, by key. Each comes with the part of `running` that undoes it. */
export function fixedSettings(running: Config, next: Config): Map<string, Partial<Config>> {
  const fixed = new Map<string, Partial<Config>>();
  for (const key of FIXED_AT_START) {
    if (!isDeepStrictEqual(next[key], running[key])) fixed.set(key, { [key]: running[key] });
  }
  for (const key of PART_KEYS) {
    const was = running[key];
    const now = next[key];
    if (Boolean(was) !== Boolean(now)) {
      fixed.set(key, { [key]: was });
    } else if (was && now && !isDeepStrictEqual(now.listen, was.listen)) {
      fixed.set(`${key}.listen`, { [key]: { ...now, listen: was.listen } });
    }
  }
  return fixed;
}

/** With `auth`, the gate can come or go in an edit that does not mention it. */
function restartAdvice(key: string, running: Config, next: Config): string {
  if (key === "gate" && next.gate && next.auth) {
    return "auth turns the gate on, which needs a restart; until then, callers share their sessions and tasks";
  }
  if (key === "gate" && running.auth && !next.auth) {
    return "removing auth turns the gate off, which needs a restart; until then, calls still need a token";
  }
  return `the change to ${key} needs a restart`;
}

/**
 * A change to one of these keys fails the whole file. The rest of it may count on a protection that is not running, or
 * drop one that is.
 */
export function vitalChange(running: Config, next: Config): Setback | undefined {
  const fixed = fixedSettings(running, next);
  const key = ["gate", "approvals", "registration", ...(next.gate ? ["store"] : [])].find((each) => fixed.has(each));
  if (key === undefined) return undefined;
  return { result: "failed", of: "restart", message: restartAdvice(key, running, next) };
}
