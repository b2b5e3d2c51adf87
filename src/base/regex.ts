// RE2 takes time in step with its input, whatever the pattern, so a caller's value cannot stall it.
import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { messageOf } from "./errors.js";

/** The engine is loaded on first use, because most configs have no pattern. Throws if the pattern is not RE2. */
export function compileRegex(pattern: string): RE2JS {
  const engine: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  return engine.RE2JS.compile(pattern);
}

export function regexProblem(pattern: string): string | undefined {
  try {
    compileRegex(pattern);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
