// The paths that servers take as they are written. The gate judges by this pattern, and a tool's schema states it, so
// it uses no lookahead, which validators in Go refuse.

/**
 * A backslash, a control character (URL parsers drop some), what begins a variable, an escape, a command, a wildcard or
 * braces, and what Unicode's compatibility forms turn into a dot or a slash.
 */
const SPECIAL = `${String.raw`/\\\x00-\x1f$%*?{`}\`\u2024\u2025\ufe30\ufe52\ufe68\uff0e\uff0f\uff3c`;

/** What follows the first dots must be nothing that a server could trim or unquote, and so leave `..`. */
const START = String.raw`(\.\.[\w.-]|\.[^${SPECIAL}.\['" ]|[^${SPECIAL}.~ ])`;

/** No variable's name begins with a space, a dot or a digit, and `%20` is only a space. So ordinary names have these. */
const HARMLESS = String.raw`[$%?][ .]|\$[0-9]|%20`;

export const PLAIN_SEGMENT = String.raw`(${START}([^${SPECIAL}]|${HARMLESS})*[$%?]?|\.?)`;

const SEGMENTS = new RegExp(`^(/${PLAIN_SEGMENT})*$`, "u");

/** `rest` is what follows a folder: nothing, or a slash and more. */
export function isPlainPath(rest: string): boolean {
  return SEGMENTS.test(rest);
}
