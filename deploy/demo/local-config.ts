import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFile } from "../../test/harness/processes.js";

/** Copies a config from this folder, with local addresses in place of its example ones. Gives the copy's path. */
export function localConfig(file: string, addresses: Readonly<Record<string, string>>): string {
  const example = readFileSync(join(ROOT, "deploy/demo", file), "utf8");
  const text = Object.entries(addresses).reduce((result, [from, to]) => result.replaceAll(from, to), example);
  return scratchFile("waybill.yaml", text);
}
