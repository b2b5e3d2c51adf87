// Installs Waybill as a user would, away from this checkout and its node_modules.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchPath } from "../harness/processes.js";

export const run = (cwd, command, args, input = "") =>
  execFileSync(command, args, { cwd, input, encoding: "utf8", stdio: "pipe" });

/** Packs a copy, since npm before 11 builds in spite of --ignore-scripts, and other tests are running dist/. */
export function tarball(folder) {
  const copy = scratchPath("checkout");
  const leftOut = [".git", ".tools", "node_modules"].map((name) => join(ROOT, name));
  cpSync(ROOT, copy, { recursive: true, filter: (path) => !leftOut.includes(path) });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const [{ filename }] = JSON.parse(
    run(copy, "npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", folder]),
  );
  return join(folder, filename);
}

/** `source` gives what npm is to install. */
export function install(source = tarball) {
  const folder = scratchPath("project");
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  run(folder, "npm", ["install", "--no-audit", "--no-fund", source(folder)]);
  return { folder, waybill: join(folder, "node_modules/.bin/waybill") };
}
