// RE2 takes time in step with its input, whatever the pattern, so a caller's value cannot stall it.
import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { messageOf } from "./errors.js";

/** It is loaded on first use, because most configs have no pattern. */
const engine = (): typeof RE2JS => createRequire(import.meta.url)("re2js").RE2JS;

/** Throws if the pattern is not RE2. */
export function compileRegex(pattern: string): RE2JS {
  return engine().compile(pattern);
}

export function quoteRegex(text: string): string {
  return engine().quote(text);
}

export function regexProblem(pattern: string): string | undefined {
  try {
    compileRegex(pattern);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
