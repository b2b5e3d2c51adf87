/** How many names a message gives before it counts the rest. */
export const FEW = 8;

/** Such as `a, b, c and 1,992 more`. */
export function aFew(names: readonly string[]): string {
  const more = names.length > FEW ? ` and ${(names.length - FEW).toLocaleString("en")} more` : "";
  return `${names.slice(0, FEW).join(", ")}${more}`;
}

/** The warnings of one kind for the first few names. The last of them counts the names that it also goes for. */
export function aFewWarnings(warnings: readonly string[]): string[] {
  const shown = warnings.slice(0, FEW);
  const more = warnings.length - FEW;
  return more > 0 ? shown.with(-1, `${shown.at(-1)} The same goes for ${more.toLocaleString("en")} more.`) : shown;
}

/** The fields of one log line for each of the first few. The last says under `more` how many follow it. */
export function firstFew<Fields extends object>(lines: readonly Fields[]): (Fields & { more?: number })[] {
  const more = lines.length - FEW;
  return lines.slice(0, FEW).map((fields, index) => (more > 0 && index === FEW - 1 ? { ...fields, more } : fields));
}
