/** Upper case first, which also takes the long s to `s`. */
export function foldCase(text: string): string {
  return text.toUpperCase().toLowerCase();
}

/** For JSON keys. Some parsers also take the dotted capital I for `i`, which `foldCase` alone does not. */
export function foldKey(key: string): string {
  return foldCase(key.replaceAll("İ", "i"));
}
