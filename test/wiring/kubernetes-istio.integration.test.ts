// The EnvoyFilter's patches on real Envoy.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Envoy, scratchFile, startWaybill, type Waybill } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { rpc, send, sendHttp2, sizedBody } from "../support/http.js";
import { reserved, startBackend } from "../support/stack.js";
import { startIstioGateway } from "./istio-gateway.js";

const FORGED = { "x-a2a-agent": "admin", "x-a2a-method": "GetTask", "x-a2a-extensions": "urn:kept" };
let backend: Awaited<ReturnType<typeof startBackend>>;
let label: Waybill;
let envoy: Envoy;

beforeAll(async () => {
  const config = scratchFile(
    "waybill.yaml",
    'a2a: { agents: { weather: { url: "http://weather:8080/rpc" }, ops: { host: ops.example } } }',
  );
  [backend, label] = await Promise.all([startBackend(), startWaybill(["--config", config])]);
  envoy = await startIstioGateway(config, { 8080: new URL(backend.url).host, 9002: label.listen });
});
afterAll(() => envoy?.stop());

async function call(request, sender = send) {
  const before = backend.received.length;
  const { status } = await sender(envoy.url, request);
  return { status, arrived: backend.received[before] };
}

test("labels a call in place of forged headers, and logs it", async () => {
  const { arrived } = await call({ path: "/a2a/weather", body: rpc("tasks/cancel"), headers: FORGED });
  expect(arrived).toMatchObject({
    path: "/rpc",
    headers: { ...FORGED, "x-a2a-agent": "weather", "x-a2a-method": "CancelTask" },
  });
  await envoy.line({ path: "/a2a/weather", a2a_agent: "weather", a2a_method: "CancelTask", response_code: 200 });
});

test.each([send, sendHttp2])("takes a body of maxBodyBytes through %o", async (sender) => {
  const { arrived } = await call({ path: "/a2a/weather", body: sizedBody(16 * 2 ** 20) }, sender);
  expect(arrived.headers["x-a2a-method"]).toBe("CancelTask");
});

test.each([
  ["bad JSON", { path: "/a2a/weather", body: "{" }, 400],
  ["an upgrade", { path: "/a2a/weather", verb: "GET", headers: { connection: "upgrade", upgrade: "websocket" } }, 415],
  ["an unknown name", { path: "/a2a/weather2", body: rpc("GetTask") }, 404],
  [
    "a route with no patch",
    { path: "/a2a/stale?x", host: "agents.example", body: rpc("GetTask"), headers: FORGED },
    403,
  ],
  ["an agent's host on such a route", { path: "/site", host: "OPS.example.:80", body: rpc("GetTask") }, 403],
])("%s reaches no backend", async (_, request, status) => {
  expect(await call(request)).toEqual({ status, arrived: undefined });
});

test("a host outside --hostname keeps its own paths, without forged labels", async () => {
  const { arrived } = await call({ path: "/a2a/stale", host: "site.example", body: "not JSON", headers: FORGED });
  expect(reserved(arrived.headers)).toEqual({ "x-a2a-extensions": "urn:kept" });
});

describe("when the HTTPRoutes, the EnvoyFilter and Waybill come from three configs", () => {
  const file = (agents) => scratchFile("waybill.yaml", JSON.stringify({ a2a: { agents } }));
  const at = (...path) => ({ url: `http://backend:8080${path[0]}`, path });
  let gateway: Envoy;

  beforeAll(async () => {
    const routes = file({ same: at("/same"), swapped: at("/swapped"), moved: at("/moved"), gone: at("/gone") });
    // An agent's first rule is then for its card, so the patch meets a rule that it was not made for.
    const card = "http://backend:8080/card.json";
    const patches = file({ same: at("/same"), swapped: { ...at("/other"), card }, moved: at("/elsewhere") });
    const { listen } = await startWaybill(["--config", file({ same: at("/same", "/swapped") })]);
    gateway = await startIstioGateway(patches, { 8080: new URL(backend.url).host, 9002: listen }, [], routes);
  });
  afterAll(() => gateway?.stop());

  test.each([
    ["same", 200, 1],
    ["swapped", 403, 0],
    ["moved", 403, 0],
    ["gone", 403, 0],
  ])("/%s gets a %i", async (name, status, arrivals) => {
    const before = backend.received.length;
    const reply = await send(gateway.url, { path: `/${name}`, body: rpc("GetTask"), headers: { "x-a2a-agent": name } });
    expect([reply.status, backend.received.length - before]).toEqual([status, arrivals]);
  });
});

test("doctor finds the check on the name", async () => {
  const { stdout } = await waybill(["doctor", "--envoy-admin", envoy.admin, "--json"]);
  const unchecked = JSON.parse(stdout).findings.filter(({ code }) => code === "route_takes_any_name");
  expect(unchecked).toEqual([]);
});

test("without Waybill, agents are closed, and other routes work and are stripped", async () => {
  await label.stop();
  expect(await call({ path: "/a2a/weather", body: rpc("GetTask") })).toEqual({ status: 503, arrived: undefined });
  const { arrived } = await call({ path: "/a2a-docs", body: "not JSON", headers: FORGED });
  expect(reserved(arrived.headers)).toEqual({ "x-a2a-extensions": "urn:kept" });
});
