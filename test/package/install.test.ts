import { expect, test } from "vitest";
import { ANY_PORT, Program, ROOT } from "../harness/processes.js";
import { rpc } from "../support/http.js";
import { install, run, tarball } from "../support/install.js";

test.each([
  ["the tarball of npm pack", tarball],
  ["a git+file URL", () => `git+file://${ROOT}`],
])("works when installed from %s", { timeout: 600_000 }, async (_, source) => {
  const { folder, waybill } = install(source);

  expect(run(folder, waybill, ["explain", "/a2a/weather"], rpc("tasks/cancel"))).toContain("x-a2a-method: CancelTask");
  expect(run(folder, waybill, ["envoy-config"])).toContain("DYNAMIC_METADATA(waybill:a2a_agent)");
  const server = new Program(waybill, ["serve", "--listen", ANY_PORT, "--admin", ANY_PORT]);
  const { admin } = await server.line({ msg: "ready" });
  expect((await fetch(`http://${admin}/readyz`)).status).toBe(200);
  await server.stop("SIGINT");
  expect(await server.exited).toEqual([0, null]);
});
