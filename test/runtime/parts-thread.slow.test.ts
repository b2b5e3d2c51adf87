// The opt-in parts run in a thread of their own.
import { afterEach, expect, test } from "vitest";
import { ANY_PORT, ROOT, scratchFile } from "../harness/processes.js";
import { rpc } from "../support/http.js";
import { metricsOf, type Stack, standardConfig, startStack } from "../support/stack.js";

let stack: Stack;
afterEach(() => stack.stop());

async function startAndRunInParts(code) {
  const module = `import { onSignalInParts } from "${ROOT}test/support/parts-signal.mjs"; onSignalInParts(() => { ${code} });`;
  stack = await startStack({
    config: (backend) => ({
      ...standardConfig(backend),
      shutdown: { delay: "0s", timeout: "1s" },
      discovery: { listen: ANY_PORT, publicUrl: "https://a.example" },
    }),
    env: { NODE_OPTIONS: `--import=${scratchFile("hook.mjs", module)}` },
  });
  stack.waybill.child.kill("SIGUSR2");
}

test("while that thread is stuck, only the liveness check fails", async () => {
  await startAndRunInParts("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0);");
  await stack.waybill.line({ msg: "armed" });
  const health = fetch(`${stack.waybill.admin}/healthz`).then(
    () => "answered",
    () => "cut",
  );
  const { arrived } = await stack.call({ path: "/a2a/weather", body: rpc("GetTask") });
  expect(arrived.headers["x-a2a-method"]).toBe("GetTask");
  expect((await fetch(`${stack.waybill.admin}/readyz`)).status).toBe(200);
  expect((await metricsOf(stack.waybill)).waybill_config_stale).toBe(0);
  await stack.waybill.stop("SIGTERM");
  expect([await stack.waybill.exited, await health]).toEqual([[0, null], "cut"]);
});

test("an exception that nothing catches there ends the process, so that it is started again", async () => {
  await startAndRunInParts('throw new Error("a fault in a part");');
  expect(await stack.waybill.exited).toEqual([1, null]);
  expect(stack.waybill.text).toContain("a fault in a part");
});

test("a scrape that fails there answers 500, and the process lives", async () => {
  await startAndRunInParts(`
    const { Registry } = process.getBuiltinModule("module").createRequire("${ROOT}")("prom-client");
    Registry.prototype.metrics = () => Promise.reject(new Error("a broken gauge"));`);
  await stack.waybill.line({ msg: "armed" });
  expect((await fetch(`${stack.waybill.admin}/metrics`)).status).toBe(500);
  const line = await stack.waybill.line({ msg: "an admin page failed" });
  expect(line).toMatchObject({ path: "/metrics", err: { message: "a broken gauge" } });
  expect((await fetch(`${stack.waybill.admin}/healthz`)).status).toBe(200);
});

test("its heap and event loop have metrics of their own", async () => {
  await startAndRunInParts("");
  const names = Object.keys(await metricsOf(stack.waybill));
  const ending = (end) => names.filter((name) => name.endsWith(end));
  expect(ending("lag_p99_seconds")).toEqual([
    "nodejs_eventloop_lag_p99_seconds",
    "waybill_parts_nodejs_eventloop_lag_p99_seconds",
  ]);
  expect(ending("resident_memory_bytes")).toEqual(["process_resident_memory_bytes"]);
});
