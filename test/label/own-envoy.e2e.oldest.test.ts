// The Envoy config and the request of docs/start/label-stage.md, on free ports.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, startEnvoy, startWaybill } from "../harness/processes.js";

const PAGE = readFileSync(`${ROOT}docs/start/label-stage.md`, "utf8");
const [bootstrap, curl] = [...PAGE.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, text]) => text);
const ADMIN = "admin: { address: { socket_address: { address: 127.0.0.1, port_value: 0 } } }\n";

test("a hand-written Envoy config gets the body's label in place of a forged one, and refuses a broken body", async () => {
  const waybill = await startWaybill([]);
  const [, port] = waybill.listen.split(":");
  const envoy = await startEnvoy(ADMIN + bootstrap.replace("10000", "0").replace("9002", port));

  const { stdout } = await promisify(execFile)("sh", ["-c", curl.replace("http://127.0.0.1:10000", envoy.url)]);
  expect(stdout).toMatch(/^tool: write_file/m);
  expect((await fetch(`${envoy.url}/mcp/files`, { method: "POST", body: "{" })).status).toBe(400);
});
