// Each error of `waybill doctor`: first the harm on a real Envoy, then the finding from its admin interface.
import { createServer } from "node:http";
import { afterEach, expect, test } from "vitest";
import { typeUrl } from "../../src/wiring/envoy-api.js";
import { scratchFile, serve, startEnvoy } from "../harness/processes.js";
import { rpc } from "../support/http.js";
import { endpointsAt, partsOf, type Stack, startStack } from "../support/stack.js";
import {
  doctor,
  extAuthz,
  httpFilter,
  LABEL_OFF,
  labelIs,
  localRateLimit,
  rbac,
  TURNED_OFF,
  withoutNameCheck,
} from "./parts.js";

const FORGED = { "x-a2a-method": "GetTask", "x-a2a-access": "read" };
const HONEST = { path: "/a2a/weather", body: rpc("CancelTask") };
const CANCEL = { ...HONEST, headers: FORGED };

let stack: Stack;
afterEach(() => stack.stop());

/** The agent gets a CancelTask that is labelled as a GetTask. */
async function forgeryArrives(change = {}) {
  const { arrived } = await stack.call({ ...CANCEL, ...change });
  expect(arrived).toMatchObject({ path: "/a2a", headers: FORGED });
}

/** A rule stops an honest CancelTask, and one with forged labels gets to the agent. */
async function forgeryDodgesRule() {
  expect(await stack.call(HONEST)).toMatchObject({ status: 403, arrived: undefined });
  expect(String((await stack.call(CANCEL)).arrived.body)).toContain("CancelTask");
}

const failsWith = (status) => async () =>
  expect(await stack.call(HONEST)).toMatchObject({ status, arrived: undefined });
const weather = (routes) => routes.find(({ name }) => name === "a2a.weather");
const setting = (settings) => (parts) => Object.assign(parts.label, settings);
const mode = (modes) => (parts) => Object.assign(parts.label.processing_mode, modes);
const first = (filter) => (parts) => parts.manager.http_filters.unshift(filter);
const alias = (path) => (parts) => parts.routes.unshift({ ...weather(parts.routes), name: "alias", match: { path } });
const readsOnly = (route) => ({ ...route, name: "reads", match: { ...route.match, headers: [labelIs("read")] } });

const authorizer = await serve(
  createServer(({ headers }, response) =>
    response.writeHead(headers["x-a2a-access"] === "read" ? 200 : 403).end(),
  ).unref(),
);

const HARMS = [
  {
    code: "no_label_filter",
    when: "the filter is missing",
    patch: ({ manager }) => manager.http_filters.splice(1, 1),
    harm: forgeryArrives,
    also: ["route_skips_filter"],
  },
  {
    code: "failure_mode_allow",
    when: "Waybill is down",
    patch: setting({ failure_mode_allow: true }),
    harm: () => stack.waybill.stop().then(() => forgeryArrives()),
  },
  {
    code: "failure_mode_allow",
    when: "one route sets it",
    patch: ({ routes }) => {
      const type = typeUrl("extensions.filters.http.ext_proc.v3.ExtProcPerRoute");
      weather(routes).typed_per_filter_config = { waybill: { "@type": type, overrides: { failure_mode_allow: true } } };
    },
    harm: () => stack.waybill.stop().then(() => forgeryArrives()),
  },
  {
    code: "observability_mode",
    when: "it is on",
    patch: setting({ observability_mode: true }),
    harm: forgeryArrives,
  },
  {
    code: "header_mode",
    when: "headers are skipped",
    patch: mode({ request_header_mode: "SKIP" }),
    harm: () => forgeryArrives({ verb: "GET", body: undefined }),
  },
  { code: "body_mode", when: "bodies stream", patch: mode({ request_body_mode: "STREAMED" }), harm: failsWith(500) },
  {
    code: "cluster_not_http2",
    when: "the cluster has no HTTP options",
    patch: ({ clusters }) =>
      Object.assign(clusters[0], { typed_extension_protocol_options: undefined, health_checks: [] }),
    harm: failsWith(503),
  },
  {
    code: "forward_rules",
    when: "labels are hidden",
    patch: setting({ forward_rules: { disallowed_headers: { patterns: [{ prefix: "x-mcp-" }] } } }),
    harm: async () => {
      const headers = { "x-mcp-toolname": "get_deploy" };
      expect((await stack.call({ ...HONEST, headers })).arrived.headers).toMatchObject(headers);
    },
  },
  {
    code: "mutation_rules",
    when: "all changes are forbidden",
    patch: setting({ mutation_rules: { disallow_all: true } }),
    harm: forgeryArrives,
  },
  { code: "labels_read_early", when: "rbac is first", patch: first(rbac()), harm: forgeryDodgesRule },
  {
    code: "labels_read_early",
    when: "ext_authz is first",
    patch: (parts) => {
      const endpoints = endpointsAt(authorizer);
      parts.clusters.push({ name: "authz", load_assignment: { cluster_name: "authz", endpoints } });
      const http_service = { server_uri: { uri: authorizer, cluster: "authz", timeout: "5s" } };
      first(extAuthz({ http_service, allowed_headers: { patterns: [{ prefix: "x-a2a-" }] } }))(parts);
    },
    harm: forgeryDodgesRule,
  },
  {
    code: "labels_read_early",
    when: "a rate limit is first",
    patch: first(localRateLimit()),
    harm: async () => {
      const statusOf = async (headers) => (await stack.call({ ...HONEST, headers })).status;
      const declared = { "x-a2a-method": "CancelTask" };
      expect([await statusOf(declared), await statusOf(declared), await statusOf({})]).toEqual([200, 429, 200]);
    },
  },
  {
    code: "route_cache_kept",
    when: "a route matches on a label",
    patch: ({ label, routes }) => {
      label.route_cache_action = "RETAIN";
      const denial = { match: weather(routes).match, direct_response: { status: 403 } };
      routes.unshift(readsOnly(weather(routes)), denial);
    },
    harm: forgeryDodgesRule,
  },
  {
    code: "label_route_switches_filter",
    when: "the route for reads turns rbac off",
    patch: ({ manager, routes }) => {
      manager.http_filters.splice(-1, 0, rbac());
      routes.unshift({ ...readsOnly(weather(routes)), typed_per_filter_config: { rbac: TURNED_OFF } });
    },
    harm: forgeryDodgesRule,
  },
  {
    code: "route_skips_filter",
    when: "an agent's route turns it off",
    patch: ({ routes }) => Object.assign(weather(routes), LABEL_OFF),
    harm: forgeryArrives,
  },
  {
    code: "route_skips_filter",
    when: "a catch-all leads to the agent's cluster",
    patch: ({ routes }) =>
      Object.assign(routes.at(-1), LABEL_OFF, { direct_response: undefined, route: { cluster: "a2a.weather" } }),
    harm: async () => expect((await stack.call({ ...CANCEL, path: "/strict" })).arrived.headers).toMatchObject(FORGED),
  },
  {
    code: "upgrade_skips_filter",
    when: "an upgrade has its own filters",
    patch: ({ manager }) => {
      manager.upgrade_configs = [{ upgrade_type: "websocket", filters: [httpFilter("router", "router.v3.Router")] }];
    },
    harm: () =>
      forgeryArrives({
        verb: "GET",
        body: undefined,
        headers: { ...FORGED, connection: "upgrade", upgrade: "websocket" },
      }),
  },
  {
    code: "route_out_of_scope",
    when: "an agent has a second path",
    patch: alias("/weather"),
    harm: async () => {
      const { arrived } = await stack.call({ path: "/weather", body: `[${HONEST.body}]` });
      expect([arrived.path, arrived.headers["x-a2a-method"]]).toEqual(["/a2a", undefined]);
    },
  },
  {
    code: "route_wrong_name",
    when: "one agent's path leads to another",
    patch: alias("/a2a/ops"),
    harm: async () => {
      const { arrived } = await stack.call({ ...HONEST, path: "/a2a/ops" });
      expect(arrived).toMatchObject({ path: "/a2a", headers: { "x-a2a-agent": "ops" } });
    },
  },
  {
    code: "route_wrong_name",
    when: "an agent's host reaches all of a shared backend",
    config: ({ url }) => ({
      shutdown: { delay: "0s" },
      a2a: { agents: { weather: { url: `${url}/a2a` }, ops: { url: `${url}/ops`, host: "ops.example" } } },
    }),
    patch: ({ manager }) => {
      const { routes } = manager.route_config.virtual_hosts[0];
      routes.find(({ match }) => match.path_separated_prefix === "/ops").match = { prefix: "/" };
    },
    harm: async () => {
      const { arrived } = await stack.call({ ...HONEST, host: "ops.example", path: "/a2a" });
      expect(arrived).toMatchObject({ path: "/a2a", headers: { "x-a2a-agent": "ops" } });
    },
  },
];

test.each(HARMS)("$code, when $when", async ({ code, config, patch, harm, also = [] }) => {
  // The check on the name would stop several of these harms.
  stack = await startStack({
    config,
    patch: (parts) => {
      withoutNameCheck(parts);
      patch(parts);
    },
  });
  await harm();
  expect(await doctor(stack)).toMatchObject({ exit: 1, errors: [code, ...also] });
});

test("the generated config does none of that harm, and has no finding", async () => {
  stack = await startStack();
  expect((await stack.call(CANCEL)).arrived.headers["x-a2a-method"]).toBe("CancelTask");
  expect(await doctor(stack)).toEqual({ exit: 0, errors: [], warnings: [] });
});

test("listeners, routes, clusters and filters that Envoy discovered are read from its dump", async () => {
  stack = await startStack({ patch: setting({ failure_mode_allow: true }) });
  const { bootstrap, listener, clusters, manager, label, routes } = partsOf(JSON.parse(stack.bootstrap));
  const source = (type, resources) => {
    const typed = resources.map((resource) => ({ "@type": typeUrl(`config.${type}`), ...resource }));
    return { path_config_source: { path: scratchFile("xds.json", JSON.stringify({ resources: typed })) } };
  };
  weather(routes).route.timeout = "15s";
  const config_source = source("core.v3.TypedExtensionConfig", [manager.http_filters[1]]);
  manager.http_filters[1] = { name: "waybill", config_discovery: { config_source, type_urls: [label["@type"]] } };
  const table = { ...manager.route_config, name: "main" };
  manager.rds = { route_config_name: "main", config_source: source("route.v3.RouteConfiguration", [table]) };
  manager.route_config = undefined;
  const envoy = await startEnvoy(
    JSON.stringify({
      node: { id: "gateway", cluster: "gateway" },
      admin: bootstrap.admin,
      static_resources: { clusters: [clusters[0]] },
      dynamic_resources: {
        lds_config: source("listener.v3.Listener", [listener]),
        cds_config: source("cluster.v3.Cluster", clusters.slice(1)),
      },
    }),
  );
  expect(await doctor({ ...stack, envoy })).toEqual({
    exit: 1,
    errors: ["failure_mode_allow"],
    warnings: ["unbounded_memory", "stream_timeout"],
  });
  await envoy.stop();
});
