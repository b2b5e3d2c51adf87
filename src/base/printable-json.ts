const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** One UTF-16 unit, as JSON escapes it. */
export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** The same JSON value, with what a terminal would obey or hide escaped in JSON's own way. */
export function printableJson(json: string): string {
  // In valid JSON a bare CR can only be white space, where an escape may not stand.
  return json.replaceAll("\r", "").replace(UNPRINTABLE, (character) => character.split("").map(escapeUnit).join(""));
}
