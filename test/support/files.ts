import { renameSync, writeFileSync } from "node:fs";

/** Replaces a file whole, as a careful deployment does. */
export function replaceFile(file: string, content: string): void {
  writeFileSync(`${file}.new`, content);
  renameSync(`${file}.new`, file);
}
