import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { GATE_PROCESSOR, LABEL_PROCESSOR } from "../../src/contract/processors.js";
import { CHECKS, diagnose } from "../../src/doctor/diagnose.js";
import { Field } from "../../src/doctor/field.js";
import { typeUrl } from "../../src/wiring/envoy-api.js";
import { nameCheck } from "../../src/wiring/filters/name.js";
import { ROOT } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { approvalSettings } from "../support/approvals.js";
import { sectionOf, termsIn } from "../support/manual.js";
import { partsOf, standardConfig } from "../support/stack.js";
import {
  BY_METHOD,
  configOf,
  extAuthz,
  generated,
  httpFilter,
  LABEL_OFF,
  labelIs,
  rbac,
  TURNED_OFF,
  withoutNameCheck,
} from "./parts.js";

const DEFAULTS = configOf({});
const SETTINGS = { a2a: { agents: { weather: { url: "http://weather:8080/a2a" } } } };
const CONFIG = configOf(SETTINGS);

const GATED = {
  ...approvalSettings("http://tools:8080", { issuer: "https://id.example", jwks: "keys.json", audience: "approvals" }),
  ...SETTINGS,
};
/** With a rule for each server of `GATED`. */
const JWT_RECIPE = recipe("jwt", { "{ exact: control-plane }": "{ safe_regex: { regex: control-plane|staging } }" });
const SOUND = JSON.stringify(generated(CONFIG));

function changed(patch) {
  const parts = partsOf(JSON.parse(SOUND));
  const weather = parts.routes.find(({ name }) => name === "a2a.weather");
  const [host] = parts.manager.route_config.virtual_hosts;
  patch({ ...parts, weather, host, filters: parts.manager.http_filters });
  return parts.bootstrap;
}

const findingsIn = (envoy, config = CONFIG) => diagnose(new Field(envoy), config, config !== DEFAULTS);
const codesIn = (envoy, config = CONFIG) => [...new Set(findingsIn(envoy, config).map(({ code }) => code))];

/** Each row: what is changed, the codes that follow, the change. */
function table(rows, prepare = (parts) => parts, config = CONFIG) {
  test.each(rows)("%s: %j", (_, codes, patch) => {
    expect(
      codesIn(
        changed((parts) => patch(prepare(parts))),
        config,
      ),
    ).toEqual(codes);
  });
}

const set = (part, settings) => (parts) => Object.assign(parts[part], settings);
/** Adds to the agent's route, which keeps its check on the name. */
const overriding =
  ({ typed_per_filter_config }) =>
  (parts) =>
    Object.assign(parts.weather.typed_per_filter_config, typed_per_filter_config);
const action = (settings) => (parts) => Object.assign(parts.weather.route, settings);
const modes = (settings) => (parts) => Object.assign(parts.label.processing_mode, settings);
const first = (filter) => (parts) => parts.filters.unshift(filter);
const route = (added) => (parts) => parts.routes.splice(-1, 0, added);
const all =
  (...patches) =>
  (parts) =>
    patches.map((patch) => patch(parts));
const perRoute = (settings) => ({
  typed_per_filter_config: {
    waybill: { "@type": typeUrl("extensions.filters.http.ext_proc.v3.ExtProcPerRoute"), ...settings },
  },
});
const toAgent = (match, rest = {}) => ({
  match,
  route: { cluster: "a2a.weather", timeout: "0s", ...rest },
  typed_per_filter_config: { "waybill.name": nameCheck(CONFIG.a2a.targets.listed.get("weather")) },
});
const hiding = (exact, filter = "label") =>
  set(filter, { forward_rules: { disallowed_headers: { patterns: [{ exact }] } } });
const SITE = { match: { prefix: "/site" }, route: { cluster: "site" } };
const jwt = (payload_in_metadata) =>
  httpFilter("jwt", "jwt_authn.v3.JwtAuthentication", { providers: { id: { payload_in_metadata } } });
const tcpProxy = (cluster) => ({
  filter_chains: [
    { filters: [{ typed_config: { "@type": typeUrl("extensions.filters.network.tcp_proxy.v3.TcpProxy"), cluster } }] },
  ],
});

describe("the generated config has no finding", () => {
  const recipes = readdirSync(`${ROOT}envoy/recipes`).map((name) => `${ROOT}envoy/recipes/${name}`);
  const standard = standardConfig({ url: "https://backend.example", http2Url: "http://backend.example:50051" });
  const roots = {
    a2a: {
      agents: {
        one: { url: "http://one", card: "http://cards/one.json" },
        two: { url: "http://one/two/", path: "/two" },
      },
    },
    mcp: { servers: { default: { url: "http://tools/mcp" }, root: { url: "http://root", host: "root.example" } } },
  };
  const discovery = { ...standard, discovery: { publicUrl: "https://agents.example" } };

  /** The recipes are written for the names of envoy/waybill.yaml, which these configs differ from. */
  const besidesNames = (findings) => findings.filter(({ code }) => !["unlisted_name", "no_jwt_rule"].includes(code));

  test.each(Object.entries({ empty: {}, standard, roots, discovery }))(
    "%s, bare and with every recipe",
    (_, settings) => {
      const config = configOf(settings);
      const [bare, full] = [generated(config), generated(config, recipes)];
      expect([...findingsIn(bare, config), ...besidesNames(findingsIn(full, config))]).toEqual([]);
      expect([...findingsIn(bare, DEFAULTS), ...findingsIn(full, DEFAULTS)]).toEqual([]);
    },
  );

  test("with the gate, approvals and tokens", () => {
    const config = configOf({ ...discovery, ...GATED });
    for (const envoy of [generated(config, [JWT_RECIPE]), generated(config, recipes)]) {
      expect([...besidesNames(findingsIn(envoy, config)), ...findingsIn(envoy, DEFAULTS)]).toEqual([]);
    }
  });
});

describe("the label filter's settings", () => {
  const allowing = (regex, rest = {}) =>
    set("label", { mutation_rules: { disallow_all: true, allow_expression: { regex }, ...rest } });
  const noTrailers = modes({ request_trailer_mode: "SKIP" });
  const noUnderscores = set("manager", { common_http_protocol_options: { headers_with_underscores_action: 1 } });
  const wrap = ({ filters: [, filter] }) => {
    const type = typeUrl("extensions.common.matching.v3.ExtensionWithMatcher");
    filter.typed_config = { "@type": type, extension_config: { ...filter } };
  };
  table([
    ["another name", [], ({ filters }) => Object.assign(filters[1], { name: "envoy.filters.http.ext_proc" })],
    [
      "another's ext_proc",
      [],
      first(httpFilter("theirs", "ext_proc.v3.ExternalProcessor", { failure_mode_allow: true })),
    ],
    ["no modes", ["body_mode", "trailer_mode"], set("label", { processing_mode: undefined })],
    ["modes as numbers", [], modes({ request_header_mode: 0, request_body_mode: 2, response_header_mode: 2 })],
    ["a partial body, as a number", ["body_mode"], modes({ request_body_mode: 3 })],
    ["no trailers", ["trailer_mode"], noTrailers],
    ["trailers on request", [], all(noTrailers, set("label", { allow_mode_override: true }))],
    ["no refusals", ["refusals_disabled"], set("label", { disable_immediate_response: true })],
    ["the default timeout", ["message_timeout"], set("label", { message_timeout: undefined })],
    ["a timeout in fields", [], set("label", { message_timeout: { seconds: 5 } })],
    ["a hidden secret", [], hiding("authorization")],
    ...["content-encoding", "content-length", "x-http-method", "x-method-override", "x_http_method_override"].map(
      (name) => [`a hidden ${name}`, ["forward_rules"], hiding(name)],
    ),
    ["a hidden underscore that Envoy rejects", [], all(hiding("x_http_method"), noUnderscores)],
    ["tight mutation rules", [], allowing("(?i)X[-_](a2a|mcp)[-_].*")],
    ["rules that miss underscores", ["mutation_rules"], allowing("x-(a2a|mcp)-.*")],
    ["the same, where Envoy rejects those", [], all(allowing("x-(a2a|mcp)-.*"), noUnderscores)],
    ["the same, failing closed", [], allowing("x-(a2a|mcp)-.*", { disallow_is_error: true })],
    ["a kept route, and none by label", [], set("label", { route_cache_action: "RETAIN" })],
    ["a matcher around it", ["conditional_filter"], wrap],
  ]);
});

describe("filters before the label filter", () => {
  const metadata = { filter: "waybill", path: [{ key: "mcp_toolname" }], value: { present_match: true } };
  const limit = first(httpFilter("limit", "ratelimit.v3.RateLimit"));
  const disallowed_headers = { patterns: [{ prefix: "x-a2a-" }, { prefix: "x-mcp-" }] };
  table([
    ["jwt_authn", [], first(jwt("caller"))],
    ["rbac by path", [], first(rbac({ url_path: { path: { prefix: "/waybill" } } }))],
    ["rbac by metadata", ["labels_read_early"], first(rbac({ metadata }))],
    [
      "rbac by label on one route",
      ["labels_read_early"],
      all(first(rbac({ any: true })), overriding({ typed_per_filter_config: { rbac: { rbac: rbac().typed_config } } })),
    ],
    ["a rate limit by address", [], all(limit, set("host", { rate_limits: [{ actions: [{ remote_address: {} }] }] }))],
    ["a rate limit by the host's labels", ["labels_read_early"], all(limit, set("host", { rate_limits: BY_METHOD }))],
    ["a rate limit by the route's labels", ["labels_read_early"], all(limit, action({ rate_limits: BY_METHOD }))],
    ["ext_authz over gRPC", ["labels_read_early"], first(extAuthz({ grpc_service: {} }))],
    ["the same, with labels hidden", [], first(extAuthz({ grpc_service: {}, disallowed_headers }))],
    ["ext_authz over HTTP", [], first(extAuthz({ http_service: {} }))],
  ]);
});

describe("routes", () => {
  const offByDefault = ({ filters }) => Object.assign(filters[1], { disabled: true });
  const enabling = { typed_per_filter_config: { waybill: { ...TURNED_OFF, disabled: false, config: {} } } };
  const clusters = [{ name: "a2a.weather" }, { name: "canary", ...perRoute({ disabled: true }) }];
  const upgrade = (rest = {}) =>
    set("manager", {
      upgrade_configs: [{ upgrade_type: "websocket", filters: [httpFilter("router", "router.v3.Router")], ...rest }],
    });
  const routeUpgrade = (enabled) => action({ upgrade_configs: [{ upgrade_type: "WebSocket", enabled }] });
  const unfiltered = (added) => route({ ...added, ...LABEL_OFF });
  const stripped = (added) => (parts) =>
    route({ ...added, typed_per_filter_config: parts.routes.at(-1).typed_per_filter_config })(parts);
  const listener = (added) => (parts) => parts.bootstrap.static_resources.listeners.push(added);
  const regex_rewrite = { pattern: { regex: "^/old/(.*)" }, substitution: "/\\1" };
  table([
    ["off by default", ["route_skips_filter"], offByDefault],
    ["off by default, on for the route", [], all(offByDefault, overriding(enabling))],
    ["off for the host", ["route_skips_filter"], set("host", perRoute({ disabled: true }))],
    ["off for the host, on for the route", [], all(set("host", LABEL_OFF), overriding(perRoute({ overrides: {} })))],
    [
      "off for a weighted cluster",
      ["route_skips_filter"],
      action({ cluster: undefined, weighted_clusters: { clusters } }),
    ],
    [
      "failing open for the host",
      ["failure_mode_allow"],
      set("host", perRoute({ overrides: { failure_mode_allow: true } })),
    ],
    [
      "other namespaces for the route",
      ["metadata_dropped"],
      overriding(perRoute({ overrides: { metadata_options: { receiving_namespaces: {} } } })),
    ],
    ["no body mode on another site", [], route({ ...SITE, ...perRoute({ overrides: { processing_mode: {} } }) })],
    ["another site, not stripped", ["route_keeps_labels"], unfiltered(SITE)],
    ["another site, stripped", [], stripped(SITE)],
    ["the agent's health check", [], stripped(toAgent({ path: "/healthz" }))],
    ["the agent's static files", ["dot_segments"], stripped(toAgent({ prefix: "/static/" }))],
    [
      "the same, normalized",
      [],
      all(stripped(toAgent({ prefix: "/static/" })), set("manager", { normalize_path: true })),
    ],
    [
      "a rewrite to the agent's root",
      ["route_skips_filter"],
      unfiltered(toAgent({ prefix: "/old/" }, { prefix_rewrite: "/" })),
    ],
    ["a regex rewrite", ["route_out_of_scope"], route(toAgent({ prefix: "/old/" }, { regex_rewrite }))],
    ["a regex match", ["route_skips_filter"], unfiltered(toAgent({ safe_regex: { regex: ".*" } }))],
    ["a catch-all behind the agent's own path", [], route(toAgent({ prefix: "/" }))],
    [
      "a mirror",
      ["route_skips_filter"],
      unfiltered({
        match: { prefix: "/" },
        route: { cluster: "site", request_mirror_policies: [{ cluster: "a2a.weather" }] },
      }),
    ],
    [
      "a cluster that the client names",
      ["route_skips_filter"],
      unfiltered({ match: { prefix: "/" }, route: { cluster_header: "to" } }),
    ],
    ["a TCP proxy to the agent", ["route_skips_filter"], listener(tcpProxy("a2a.weather"))],
    ["a TCP proxy to something else", [], listener(tcpProxy("database"))],
    ["an upgrade with the usual filters", [], upgrade({ filters: undefined })],
    ["an upgrade that the route disables", [], all(upgrade(), routeUpgrade(false))],
    [
      "an upgrade that the route enables",
      ["upgrade_skips_filter"],
      all(upgrade({ enabled: false }), routeUpgrade(true)),
    ],
    [
      "a route by label",
      [],
      ({ routes, weather }) => routes.unshift({ ...weather, match: { ...weather.match, headers: [labelIs("read")] } }),
    ],
    [
      "routes that are not in the file",
      ["not_checked"],
      set("manager", { route_config: undefined, rds: { route_config_name: "main" } }),
    ],
  ]);

  test("where one catch-all takes every call, its cluster is the backend", () => {
    const catchAll = set("host", { routes: [toAgent({ prefix: "/" })] });
    expect(codesIn(changed(catchAll), DEFAULTS)).toEqual([]);
    expect(codesIn(changed(all(catchAll, upgrade())), DEFAULTS)).toEqual(["upgrade_skips_filter"]);
    expect(codesIn(changed(all(catchAll, listener(tcpProxy("a2a.weather")))), DEFAULTS)).toEqual([
      "route_skips_filter",
    ]);
  });

  test("without Waybill's config, only the default scope is known", () => {
    expect(codesIn(changed(route(toAgent({ prefix: "/weather" }, { prefix_rewrite: "/a2a" }))), DEFAULTS)).toEqual([]);
    expect(codesIn(changed(set("weather", LABEL_OFF)), DEFAULTS)).toEqual(["route_skips_filter"]);
  });
});

describe("the check on the name", () => {
  const ANY_NAME = ["route_takes_any_name"];
  const noRule = set("weather", { typed_per_filter_config: undefined });
  const rule =
    (change) =>
    ({ weather }) =>
      change(weather.typed_per_filter_config["waybill.name"].rbac.rules);
  const policy = (settings) => rule(({ policies }) => Object.assign(Object.values(policies)[0], settings));
  const byHeader = (matcher) =>
    all(noRule, ({ weather }) => Object.assign(weather.match, { headers: [{ name: "x-a2a-agent", ...matcher }] }));
  const exact = { string_match: { exact: "weather" } };
  table([
    ["no rule", ANY_NAME, noRule],
    ["no filter", ANY_NAME, withoutNameCheck],
    ["turned off", ANY_NAME, overriding({ typed_per_filter_config: { "waybill.name": TURNED_OFF } })],
    [
      "before the label filter",
      ["labels_read_early", ...ANY_NAME],
      ({ filters }) => filters.unshift(...filters.splice(-3, 1)),
    ],
    ["only logged", ANY_NAME, rule((rules) => Object.assign(rules, { action: "LOG" }))],
    ["only for one path", ANY_NAME, policy({ permissions: [{ url_path: { path: { exact: "/x" } } }] })],
    ["on another label", ANY_NAME, policy({ principals: [{ not_id: { header: labelIs("read") } }] })],
    ["on the header", [], policy({ principals: [{ not_id: { header: { name: "x-a2a-agent", ...exact } } }] })],
    ["in the match", [], byHeader(exact)],
    ["in the match, inverted", [...ANY_NAME, "name_not_routed"], byHeader({ ...exact, invert_match: true })],
    ["in the match, for any name", ANY_NAME, byHeader({ present_match: true })],
  ]);

  test("card routes and the built-in server need it, and Waybill's other parts do not", () => {
    const weather = { ...SETTINGS.a2a.agents.weather, card: "http://cards/weather.json" };
    const unchecked = (settings) => {
      const config = configOf({ ...GATED, mcp: {}, a2a: { agents: { weather } }, ...settings });
      const parts = partsOf(generated(config, [JWT_RECIPE]));
      for (const route of parts.routes) route.name += ` ${Object.values(route.match)}`;
      withoutNameCheck(parts);
      return findingsIn(parts.bootstrap, config)
        .map(({ where }) => /(\S+)"$/.exec(where)[1])
        .sort();
    };
    const cards = ["agent-card", "agent"].map((file) => `/a2a/weather/.well-known/${file}.json`);
    expect(unchecked({})).toEqual(["/a2a/weather", ...cards, "/mcp/approvals"]);
    expect(unchecked({ discovery: { publicUrl: "https://agents.example" } })).toEqual([
      "/a2a/weather",
      "/mcp/approvals",
    ]);
  });
});

test.each([
  ["label", LABEL_PROCESSOR.judgedHeaders, ["x-request-id"]],
  // A gate that is not shown the token refuses to exchange it, so hiding that header is safe.
  ["gate", GATE_PROCESSOR.judgedHeaders, ["traceparent", "baggage", "authorization"]],
])(
  "forward_rules are checked for each header that src/%s reads and does not only record",
  (folder, checked, recorded) => {
    const files = readdirSync(`${ROOT}src/${folder}`, { recursive: true, encoding: "utf8" }).filter((file) =>
      file.endsWith(".ts"),
    );
    const source = files.map((file) => readFileSync(`${ROOT}src/${folder}/${file}`, "utf8")).join("");
    const read = [...source.matchAll(/headers\.(?:get|has)\("(.+?)"\)/gi)].map(([, name]) => name);
    expect(read).toContain(":path");
    expect([...checked, ...recorded]).toEqual(expect.arrayContaining(read));
  },
);

describe("limits and logs", () => {
  const noLimit = all(({ filters }) => filters.shift(), set("host", { request_body_buffer_limit: undefined }));
  const noRenewal = ({ clusters }) =>
    delete Object.values(clusters[0].typed_extension_protocol_options)[0].common_http_protocol_options;
  const static_layer = { "envoy.reloadable_features.ext_proc_graceful_grpc_close": true };
  const logging = (json_format) => set("manager", { access_log: [{ typed_config: { log_format: { json_format } } }] });
  table([
    ["the default buffer", ["buffer_limit"], noLimit],
    [
      "a buffer filter",
      [],
      all(noLimit, first(httpFilter("buffer", "buffer.v3.Buffer", { max_request_bytes: 2 ** 25 }))),
    ],
    [
      "a small HTTP/2 window",
      ["buffer_limit"],
      set("manager", { http2_protocol_options: { initial_stream_window_size: 65536 } }),
    ],
    ["no overload manager", ["unbounded_memory"], set("bootstrap", { overload_manager: undefined })],
    ["none for HTTP/1", ["unbounded_memory"], ({ bootstrap }) => delete bootstrap.overload_manager.loadshed_points],
    ["the default route timeout", ["stream_timeout"], action({ timeout: undefined })],
    [
      "a limit on every stream",
      ["stream_timeout"],
      set("manager", { common_http_protocol_options: { max_stream_duration: "60s" } }),
    ],
    [
      "a short idle timeout",
      ["idle_timeout"],
      all(action({ idle_timeout: undefined }), set("manager", { stream_idle_timeout: "30s" })),
    ],
    ["the same, overridden", [], set("manager", { stream_idle_timeout: "30s" })],
    ["retries on 5xx", ["retry_policy"], set("host", { retry_policy: { retry_on: "connect-failure,5xx" } })],
    ["retries before sending", [], action({ retry_policy: { retry_on: "connect-failure, refused-stream" } })],
    ["connections that last", ["goaway"], noRenewal],
    [
      "the same, closed gracefully",
      [],
      all(noRenewal, set("bootstrap", { layered_runtime: { layers: [{ static_layer }] } })),
    ],
    ["a log of headers", ["log_reads_headers"], logging({ method: "%REQ(X-A2A-METHOD)%" })],
    ["a log of metadata", [], logging({ "x-a2a-method": "%DYNAMIC_METADATA(waybill:a2a_method)%" })],
  ]);

  test("mode: observe", () => {
    const config = configOf({ a2a: { agents: { weather: { ...SETTINGS.a2a.agents.weather, mode: "observe" } } } });
    expect(findingsIn(JSON.parse(SOUND), config)).toMatchObject([
      { level: "warning", code: "observe_mode", setting: expect.stringContaining("a2a.agents.weather") },
    ]);
  });
});

describe("the gate", () => {
  function withGate(parts) {
    const gate = structuredClone(parts.label);
    Object.assign(gate.processing_mode, { response_header_mode: "SEND", response_body_mode: "STREAMED" });
    gate.metadata_options.forwarding_namespaces = { untyped: ["waybill", "envoy.filters.http.jwt_authn"] };
    gate.mutation_rules = { allow_envoy: true };
    gate.grpc_service.envoy_grpc.cluster_name = "gate";
    const gateCluster = { ...parts.clusters[0], name: "gate" };
    parts.clusters.push(gateCluster);
    parts.filters.splice(-1, 0, jwt("caller"), { name: "gate", typed_config: gate });
    for (const { typed_per_filter_config: settings } of parts.routes) {
      if (settings?.waybill) settings.gate = TURNED_OFF;
    }
    return { ...parts, gate, gateCluster };
  }
  const forwarding = (untyped) => (parts) =>
    Object.assign(parts.gate.metadata_options.forwarding_namespaces, { untyped });
  const moveTo = (index) => (parts) => parts.filters.splice(index, 0, ...parts.filters.splice(-2, 1));
  table(
    [
      ["as designed", [], () => {}],
      ["before jwt_authn", ["gate_order"], moveTo(2)],
      ["before rbac", ["gate_order"], ({ filters }) => filters.splice(-1, 0, rbac())],
      ["before the label filter", ["gate_order"], moveTo(0)],
      [
        "with no label filter",
        ["no_label_filter", "route_skips_filter", "gate_without_labels"],
        ({ filters }) => filters.splice(1, 1),
      ],
      ["without the claims", ["gate_namespaces"], forwarding(["waybill"])],
      ["without any namespace", ["gate_namespaces"], forwarding([])],
      ["claims under Istio's key", [], ({ filters }) => filters.splice(-3, 1, jwt("payload"))],
      ["claims under another key", ["gate_no_caller"], ({ filters }) => filters.splice(-3, 1, jwt("claims"))],
      [
        "buffered replies",
        ["gate_modes"],
        ({ gate }) => Object.assign(gate.processing_mode, { response_body_mode: "BUFFERED" }),
      ],
      ["a hidden secret", [], hiding("authorization", "gate")],
      ...["mcp-session-id", "last-event-id", "content-type", "content-encoding"].map((name) => [
        `a hidden ${name}`,
        ["forward_rules"],
        hiding(name, "gate"),
      ]),
      ["failing open", ["failure_mode_allow"], set("gate", { failure_mode_allow: true })],
      ["no allow_envoy", ["gate_mutation_rules"], set("gate", { mutation_rules: undefined })],
      ["a short timeout", ["message_timeout"], set("gate", { message_timeout: "0.2s" })],
      ["default circuit breakers", ["gate_circuit_breakers"], set("gateCluster", { circuit_breakers: undefined })],
      ["off for an agent", ["route_skips_gate"], overriding({ typed_per_filter_config: { gate: TURNED_OFF } })],
      [
        "a route whose replies pass it by",
        ["gate_modes"],
        (parts) => {
          const modes = { ...parts.gate.processing_mode, response_header_mode: "SKIP", response_body_mode: "NONE" };
          const gate = {
            "@type": typeUrl("extensions.filters.http.ext_proc.v3.ExtProcPerRoute"),
            overrides: { processing_mode: modes },
          };
          overriding({ typed_per_filter_config: { gate } })(parts);
        },
      ],
      [
        "on for other routes",
        ["gate_without_labels"],
        ({ routes }) => delete routes.at(-1).typed_per_filter_config.gate,
      ],
    ],
    withGate,
    configOf({ ...SETTINGS, gate: {} }),
  );

  const unowned = { a2a: { agents: { weather: { ...SETTINGS.a2a.agents.weather, ownership: "off" } } } };
  test.each([
    ["ownership", ["gate_no_caller"], SETTINGS],
    ["approvals", ["gate_no_caller"], { ...GATED, ...unowned }],
    ["no store", [], { ...SETTINGS, store: "none" }],
    ["ownership off", [], unowned],
    ["no agent", [], {}],
  ])("with no tokens and %s: %j", (_, codes, settings) => {
    const config = configOf({ gate: {}, ...settings });
    expect(codesIn(generated(config), config)).toEqual(codes);
    expect(codesIn(generated(config), DEFAULTS)).toEqual(["gate_no_caller"]);
  });

  describe("under auth", () => {
    const auth = { issuer: "https://id.example", jwks: "https://id.example/keys" };
    const settings = {
      publicUrl: "https://agents.example",
      auth,
      mcp: { servers: { files: { url: "http://files" } } },
    };
    const [on, off] = [configOf(settings), configOf({ ...settings, gate: false })];

    test("an Envoy without it is an error, since a block would stop nothing", () => {
      const errors = findingsIn(generated(off), on).filter(({ level }) => level === "error");
      expect(errors).toMatchObject([
        { code: "no_gate_filter", harm: expect.stringContaining("block would stop nothing") },
      ]);
    });

    test("with gate: false, only an Envoy that calls it is an error", () => {
      expect([codesIn(generated(off), off), codesIn(generated(on), on)]).toEqual([[], []]);
      expect(codesIn(generated(on), off)).toContain("gate_is_off");
    });

    test.each([
      { allow_mode_override: false },
      { send_body_without_waiting_for_header_response: true },
      { allowed_override_modes: [{ request_body_mode: "NONE" }] },
    ])("%j is an error only while the gate is told that it may change modes", (settings) => {
      const { bootstrap, manager } = partsOf(generated(on));
      const gate = Object.assign(
        manager.http_filters.find(({ name }) => name === "waybill.gate").typed_config,
        settings,
      );
      expect(codesIn(bootstrap, on)).toEqual(["gate_override"]);
      delete gate.grpc_service.initial_metadata;
      expect(codesIn(bootstrap, on)).toEqual([]);
    });

    test("it needs the caller with no agent and no approval too", () => {
      const { bootstrap, manager } = partsOf(generated(on));
      const { metadata_options } = manager.http_filters.find(({ name }) => name === "waybill.gate").typed_config;
      metadata_options.forwarding_namespaces.untyped = ["waybill"];
      expect(codesIn(bootstrap, on)).toEqual(["gate_namespaces"]);
    });
  });

  test("an agent that is routed and not listed needs a caller", () => {
    const config = configOf({ gate: {} });
    const { bootstrap, routes } = partsOf(generated(config));
    routes.unshift(toAgent({ prefix: "/a2a/" }));
    expect(codesIn(bootstrap, config)).toEqual(["gate_no_caller"]);
  });
});

describe("a route to a server with approvals", () => {
  const config = configOf(GATED);
  const mirror = { request_mirror_policies: [{ cluster: "shadow" }] };
  const retry = { retry_policy: { retry_on: "connect-failure" } };
  const hedge = { hedge_policy: { hedge_on_per_try_timeout: true } };
  test.each([
    ["server", mirror, ["approval_mirrored"]],
    ["host", mirror, ["approval_mirrored"]],
    ["table", mirror, ["approval_mirrored"]],
    ["server", retry, ["approval_retried"]],
    ["host", retry, ["approval_retried"]],
    ["server", hedge, ["approval_retried"]],
    ["host", hedge, ["approval_retried"]],
    ["server", { retry_policy: { ...retry.retry_policy, num_retries: 0 } }, []],
    ["agent", { ...mirror, ...retry, ...hedge }, []],
  ])("on the %s, %j: %j", (level, policy, codes) => {
    const { bootstrap, manager, routes } = partsOf(generated(config, [JWT_RECIPE]));
    const actionOf = (route) => routes.find(({ name }) => name === route).route;
    const table = manager.route_config;
    const levels = {
      table,
      host: table.virtual_hosts[0],
      server: actionOf("mcp.staging"),
      agent: actionOf("a2a.weather"),
    };
    Object.assign(levels[level], policy);
    manager.normalize_path = true;
    expect(codesIn(bootstrap, config)).toEqual(codes);
  });
});

describe("discovery", () => {
  const agents = { ...SETTINGS.a2a.agents, ops: { url: "http://ops:8080", host: "ops.example" } };
  const discovery = { publicUrl: "https://agents.example", signingKey: { env: "KEY" } };
  const config = configOf({ a2a: { agents }, discovery });
  const settingsIn = (envoy) => findingsIn(envoy, config).map(({ code, setting }) => `${code}: ${setting}`);

  test("routes from before it was switched on give the agents' own cards, and no catalog", () => {
    expect(settingsIn(generated(configOf({ a2a: { agents } })))).toEqual([
      ...["", "/a2a/weather", "/a2a/ops"].flatMap((base) =>
        ["agent-card", "agent"].map(
          (file) => `card_skips_discovery: "${base}/.well-known/${file}.json" goes to the agent`,
        ),
      ),
      "catalog_not_routed: no route for /.well-known/api-catalog",
      "catalog_not_routed: no route for /.well-known/agent-card-keys.json",
    ]);
  });

  test.each(["outbound|9003||waybill.agents.svc.cluster.local", "cards"])("its cluster may be named %s", (name) => {
    const renamed = JSON.parse(JSON.stringify(generated(config)).replaceAll("waybill.discovery", name));
    expect(codesIn(renamed, config).join()).not.toMatch(/card_skips_discovery|catalog_not_routed/);
  });

  test("a card route that names the agent's cluster is found", () => {
    const { bootstrap, routes } = partsOf(generated(config));
    routes.find(({ name }) => name === "a2a.weather").route.cluster = "a2a.weather";
    expect(codesIn(bootstrap, config)).toEqual(["card_skips_discovery"]);
  });
});

describe("other forms of a config give the same findings", () => {
  const faulty = changed(all(set("label", { failure_mode_allow: true }), action({ timeout: "15s" })));
  const rewrite = (change) =>
    JSON.parse(JSON.stringify(faulty), (_, value) => (value?.constructor === Object ? change(value) : value));
  const camelCase = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const typedStruct = ({ "@type": type_url, ...value }) =>
    type_url ? { "@type": "type.googleapis.com/udpa.type.v1.TypedStruct", type_url, value } : value;
  const { listeners, clusters } = faulty.static_resources;
  const forms = {
    camelCase: rewrite((object) =>
      Object.fromEntries(Object.entries(object).map(([key, value]) => [camelCase(key), value])),
    ),
    TypedStruct: rewrite(typedStruct),
    "a dump": {
      configs: [
        { bootstrap: faulty },
        { static_clusters: clusters.map((cluster) => ({ cluster })) },
        { static_listeners: listeners.map((listener) => ({ listener })) },
      ],
    },
  };

  test.each(Object.entries(forms))("%s", (_, form) => {
    expect(codesIn(form)).toEqual(["failure_mode_allow", "stream_timeout"]);
    expect(findingsIn(form)).toEqual(findingsIn(faulty));
  });

  test("each filter chain is named", () => {
    const envoy = changed(set("listener", { default_filter_chain: listeners[0].filter_chains[0] }));
    expect(findingsIn(envoy).map(({ where }) => where)).toEqual([
      'listener "agents" > filter chain "default" > filter "waybill"',
      'listener "agents" > filter chain "default" > virtual host "agents" > route "a2a.weather"',
    ]);
  });
});

test("the manual lists each finding at its level", () => {
  const listed = (heading, level) => termsIn(sectionOf("doctor.md", heading)).map((code) => ({ code, level }));
  expect([...listed("Errors", "error"), ...listed("Warnings", "warning")]).toEqual(
    CHECKS.map(({ code, level }) => ({ code, level })),
  );
});

test("a missing cluster of Waybill's is an error, unless a control plane may still send it", () => {
  const envoy = changed(({ bootstrap: { static_resources: resources } }) => {
    resources.clusters = resources.clusters.filter(({ name }) => name !== "waybill");
  });
  expect(codesIn(envoy)).toEqual(["cluster_missing"]);
  expect(codesIn({ ...envoy, dynamic_resources: { cds_config: { ads: {} } } })).not.toContain("cluster_missing");
});

test.each([
  ["10.0.0.1", true],
  ["10.0.0.2", false],
])("a second cluster with the endpoint %s leads to the agent at 10.0.0.1: %s", (address, isFound) => {
  const endpoints = {};
  const bootstrap = changed(({ bootstrap, weather, routes }) => {
    Object.assign(endpoints, { [weather.route.cluster]: "10.0.0.1", second: address });
    const others = bootstrap.static_resources.clusters.filter(({ name }) => name !== weather.route.cluster);
    bootstrap.static_resources.clusters = [...others, ...Object.keys(endpoints).map((name) => ({ name, type: "EDS" }))];
    routes.unshift({ match: { prefix: "/side/" }, route: { cluster: "second", prefix_rewrite: "/" }, ...LABEL_OFF });
  });
  const dynamic_endpoint_configs = Object.entries(endpoints).map(([cluster_name, address]) => {
    const endpoint = { address: { socket_address: { address, port_value: 8080 } } };
    return { endpoint_config: { cluster_name, endpoints: [{ lb_endpoints: [{ endpoint }] }] } };
  });
  const configs = [
    { "@type": typeUrl("admin.v3.BootstrapConfigDump"), bootstrap },
    { "@type": typeUrl("admin.v3.EndpointsConfigDump"), dynamic_endpoint_configs },
  ];
  expect(findingsIn({ configs }).some(({ level }) => level === "error")).toBe(isFound);
});
