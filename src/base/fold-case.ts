/** Upper case first, which also takes the long s to `s`. */
export function foldCase(text: string): string {
  return text.toUpperCase().toLowerCase();
}
