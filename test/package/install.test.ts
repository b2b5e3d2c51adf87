// Installs Waybill as a user would, away from this checkout and its node_modules.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ANY_PORT, Program, ROOT, scratchPath } from "../harness/processes.js";
import { rpc } from "../support/http.js";

const run = (cwd, command, args, input = "") =>
  execFileSync(command, args, { cwd, input, encoding: "utf8", stdio: "pipe" });

function tarball(folder) {
  const [{ filename }] = JSON.parse(
    run(ROOT, "npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", folder]),
  );
  return join(folder, filename);
}

test.each([
  ["the tarball of npm pack", tarball],
  ["a git+file URL", () => `git+file://${ROOT}`],
])("works when installed from %s", { timeout: 600_000 }, async (_, source) => {
  const folder = scratchPath("project");
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  run(folder, "npm", ["install", "--no-audit", "--no-fund", source(folder)]);
  const waybill = join(folder, "node_modules/.bin/waybill");

  expect(run(folder, waybill, ["explain", "/a2a/weather"], rpc("tasks/cancel"))).toContain("x-a2a-method: CancelTask");
  expect(run(folder, waybill, ["envoy-config"])).toContain("DYNAMIC_METADATA(waybill:a2a_agent)");
  const server = new Program(waybill, ["serve", "--listen", ANY_PORT, "--admin", ANY_PORT]);
  const { admin } = await server.line({ msg: "ready" });
  expect((await fetch(`http://${admin}/readyz`)).status).toBe(200);
  await server.stop("SIGINT");
  expect(await server.exited).toEqual([0, null]);
});
