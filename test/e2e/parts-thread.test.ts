// The opt-in parts run in a thread of their own.
import { afterEach, expect, test } from "vitest";
import { ANY_PORT, ROOT, scratchFile } from "../../deploy/demo/processes.js";
import { rpc } from "../support/http.js";
import { type Stack, standardConfig, startStack } from "../support/stack.js";

let stack: Stack;
afterEach(() => stack.stop());

async function startAndRunInParts(code) {
  const module = `import { onSignalInParts } from "${ROOT}test/support/parts-signal.mjs"; onSignalInParts(() => { ${code} });`;
  stack = await startStack({
    config: (backend) => ({
      ...standardConfig(backend),
      discovery: { listen: ANY_PORT, publicUrl: "https://a.example" },
    }),
    env: { NODE_OPTIONS: `--import=${scratchFile("hook.mjs", module)}` },
  });
  stack.waybill.child.kill("SIGUSR2");
}

test("requests are labelled while that thread is stuck, and the liveness check gets no answer", async () => {
  await startAndRunInParts("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0);");
  await stack.waybill.line({ msg: "armed" });
  const health = fetch(`${stack.waybill.admin}/healthz`).then(
    () => "answered",
    () => "cut",
  );
  const { arrived } = await stack.call({ path: "/a2a/weather", body: rpc("GetTask") });
  expect(arrived.headers["x-a2a-method"]).toBe("GetTask");
  expect((await fetch(`${stack.waybill.admin}/readyz`)).status).toBe(200);
  await stack.waybill.stop();
  expect(await health).toBe("cut");
});

test("an exception that nothing catches there ends the process, so that it is started again", async () => {
  await startAndRunInParts('throw new Error("a fault in a part");');
  expect(await stack.waybill.exited).toEqual([1, null]);
  expect(stack.waybill.text).toContain("a fault in a part");
});
