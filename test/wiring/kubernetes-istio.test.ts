// The EnvoyFilter's patches on real Envoy. This file stands in for Istio: it builds a bare gateway, and applies them.
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { type Envoy, scratchFile, startEnvoy, startWaybill, type Waybill } from "../../deploy/demo/processes.js";
import { backendCluster } from "../../src/wiring/clusters.js";
import { waybill } from "../support/cli.js";
import { rpc, send, sendHttp2, sizedBody } from "../support/http.js";
import { reserved, socketAddress, startBackend } from "../support/stack.js";

const ROUTER = {
  name: "router",
  typed_config: { "@type": "type.googleapis.com/envoy.extensions.filters.http.router.v3.Router" },
};
const FORGED = { "x-a2a-agent": "admin", "x-a2a-method": "GetTask", "x-a2a-extensions": "urn:kept" };
let backend: Awaited<ReturnType<typeof startBackend>>;
let label: Waybill;
let envoy: Envoy;

const merge = (into, from) => {
  for (const [key, value] of Object.entries(from))
    into[key] = into[key]?.constructor === Object ? merge(into[key], value) : value;
  return into;
};

function routesOf({ metadata, spec }) {
  return spec.rules.map(({ matches: [{ path }], filters, backendRefs }, position) => ({
    name: `${metadata.namespace}.${metadata.name}.${position}`,
    match: path.value === "/" ? { path: "/" } : { path_separated_prefix: path.value },
    ...(backendRefs
      ? { route: { cluster: "backend", prefix_rewrite: filters[0].urlRewrite.path.replacePrefixMatch } }
      : { direct_response: { status: 500 } }),
  }));
}

function gatewayOf(resources) {
  const ownRoute = (prefix) => ({ match: { prefix }, route: { cluster: "backend" } });
  const routes = [
    ownRoute("/a2a/stale"),
    ...resources.filter(({ kind }) => kind === "HTTPRoute").flatMap(routesOf),
    ownRoute("/"),
  ];
  const manager = {
    stat_prefix: "gateway",
    upgrade_configs: [{ upgrade_type: "websocket" }],
    http_filters: [ROUTER],
    route_config: { virtual_hosts: [{ name: "all", domains: ["*"], routes }] },
  };
  const filter = { name: "manager", typed_config: manager };
  const address = socketAddress("http://127.0.0.1:0");
  const listener = { name: "gateway", address, filter_chains: [{ filters: [filter] }] };
  const apply = {
    "HTTP_FILTER INSERT_FIRST": (value) => manager.http_filters.unshift(value),
    "LISTENER MERGE": (value) => merge(listener, value),
    "NETWORK_FILTER MERGE": (value) => merge(filter, value),
    "HTTP_ROUTE MERGE": (value, { vhost }) =>
      merge(
        routes.find(({ name }) => name === vhost.route.name),
        value,
      ),
  };
  for (const { applyTo, match, patch } of resources[0].spec.configPatches) {
    apply[`${applyTo} ${patch.operation}`](patch.value, match.routeConfiguration);
  }
  const clusters = [
    { cluster: "backend", url: new URL(backend.url) },
    { cluster: "outbound|9002||waybill.edge.svc.cluster.local", url: new URL(`http://${label.listen}`), grpc: true },
  ].map((each) => backendCluster(each, ""));
  return { admin: { address }, static_resources: { listeners: [listener], clusters } };
}

beforeAll(async () => {
  const config = scratchFile(
    "waybill.yaml",
    'a2a: { agents: { weather: { url: "http://weather:8080/rpc" }, ops: { host: ops.example } } }',
  );
  [backend, label] = await Promise.all([startBackend(), startWaybill(["--config", config])]);
  const { stdout } = await waybill([
    "envoy-config",
    "--config",
    config,
    "--for",
    "istio",
    "--namespace",
    "edge",
    "--hostname",
    "agents.example",
  ]);
  envoy = await startEnvoy(JSON.stringify(gatewayOf(parseAllDocuments(stdout).map((each) => each.toJS()))));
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
  ["a route with no patch", { path: "/a2a/stale?x", body: rpc("GetTask"), headers: FORGED }, 403],
  ["an agent's host on such a route", { path: "/site", host: "OPS.example.:80", body: rpc("GetTask") }, 403],
])("%s reaches no backend", async (_, request, status) => {
  expect(await call(request)).toEqual({ status, arrived: undefined });
});

test("without Waybill, agents are closed, and other routes work and are stripped", async () => {
  await label.stop();
  expect(await call({ path: "/a2a/weather", body: rpc("GetTask") })).toEqual({ status: 503, arrived: undefined });
  const { arrived } = await call({ path: "/a2a-docs", body: "not JSON", headers: FORGED });
  expect(reserved(arrived.headers)).toEqual({ "x-a2a-extensions": "urn:kept" });
});
