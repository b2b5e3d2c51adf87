import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFile } from "./processes.js";

/** Copies a shipped recipe and edits it, as a policy author would. Each text to replace must be there. */
export function recipe(name: string, edits: Readonly<Record<string, string>> = {}): string {
  let text = readFileSync(join(ROOT, "envoy/recipes", `${name}.yaml`), "utf8");
  for (const [from, to] of Object.entries(edits)) {
    if (!text.includes(from)) throw new Error(`${name}.yaml no longer holds "${from}"`);
    text = text.replaceAll(from, to);
  }
  return scratchFile(`${name}.yaml`, text);
}
