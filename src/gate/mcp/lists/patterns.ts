// JSON Schema's patterns are ECMAScript's, and not anchored. These use no lookahead, which validators in Go refuse.
import { PLAIN_SEGMENT } from "../../../access/plain-path.js";

/** An escape that means the same in both dialects. `\s` and `\b` do not. */
const ESCAPE = String.raw`\\[dDwWnrt^$\\.*+?()[\]{}|/-]`;
const CLASS = String.raw`\[\^?(?:[^\\[\]]|${ESCAPE})+\]`;
/** One token that means the same in both, or a dot. A `(?` other than `(?:` sets a flag or names a group. */
const SHARED_TOKEN = new RegExp(String.raw`${ESCAPE}|${CLASS}|\(\?:|\((?!\?)|[^\\[(]`, "guy");

export function underPattern(folder: string): string {
  const literal = folder.replace(/[$()*+.?[\]^{|}]/g, "\\$&");
  return `^${literal}(/${PLAIN_SEGMENT})${folder === "" ? "+" : "*"}$`;
}

/** Undefined unless the RE2 pattern keeps to what the two dialects share. */
export function matchesPattern(re2: string): string | undefined {
  const tokens: readonly string[] = re2.match(SHARED_TOKEN) ?? [];
  // RE2 reads a count with a leading zero as text, and the class `[^]` as the start of a longer one.
  if (tokens.join("") !== re2 || /[{,]0\d|\[\^\]/.test(re2)) return undefined;
  // ECMAScript's dot also leaves out three more line ends.
  const pattern = `^(?:${tokens.map((token) => (token === "." ? String.raw`[^\n]` : token)).join("")})$`;
  try {
    new RegExp(pattern, "u");
    return pattern;
  } catch {
    return undefined;
  }
}
