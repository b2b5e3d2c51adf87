// Saves in place under `waybill up`, with no gate, so that Envoy alone enforces the rules.
import { writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { until } from "../harness/processes.js";
import { send, toolCall } from "../support/http.js";
import { metricsOf, startBackend } from "../support/stack.js";
import { GATEWAY, startSigner } from "../support/tokens.js";
import { startUp } from "../support/up.js";

let signer;
let head;
let up;
const limits = [{ rate: "6000/min" }];
const rules = (...callers) =>
  Object.fromEntries(callers.map((sub) => [sub, { who: { sub }, mcp: { files: "write" } }]));

beforeAll(async () => {
  signer = await startSigner();
  const { url } = await startBackend();
  const mcp = { servers: { files: { url: `${url}/mcp`, tools: ["find"] } } };
  head = { publicUrl: GATEWAY, auth: { issuer: signer.url, jwks: signer.url }, gate: false, mcp };
  up = await startUp({ ...head, access: rules("ann", "bob"), limits });
});
afterAll(() => up.stop("SIGINT"));

async function statusOf(sub) {
  const headers = await signer.bearer("/mcp/files", { sub });
  return (await send(up.url, { path: "/mcp/files", body: toolCall("find"), headers })).status;
}
const gets = (sub, status) => until(`${sub} to get ${status}`, async () => (await statusOf(sub)) === status);
const save = (rest) => writeFileSync(up.configFile, stringify({ ...head, ...rest }));
const stale = async () => (await metricsOf(up)).waybill_config_stale;

test("a wider grant applies, and so does the revocation after it", async () => {
  save({ access: rules("ann", "bob", "cy"), limits });
  await gets("cy", 200);
  save({ access: rules("bob", "cy"), limits });
  await gets("ann", 403);
  expect(await stale()).toBe(0);
});

test("a revocation reaches Envoy from a write that is held, and the rest waits for SIGHUP", async () => {
  save({ access: rules("cy", "dee") });
  await gets("bob", 403);
  expect([await statusOf("cy"), await statusOf("dee"), await stale()]).toEqual([200, 403, 1]);
  up.child.kill("SIGHUP");
  await gets("dee", 200);
  expect([await statusOf("bob"), await stale()]).toEqual([403, 0]);
});
