import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { scratchPath } from "../harness/processes.js";

export function newFolder(): string {
  const folder = scratchPath("folder");
  mkdirSync(folder);
  return folder;
}

/** Replaces a file whole, as a careful deployment does. */
export function replaceFile(file: string, content: string): void {
  writeFileSync(`${file}.new`, content);
  renameSync(`${file}.new`, file);
}
