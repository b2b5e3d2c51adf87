// The names in Envoy's config, held against the labels and Waybill's config.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { diagnose } from "../../src/doctor/diagnose.js";
import { Field } from "../../src/doctor/field.js";
import { typeUrl } from "../../src/wiring/envoy-api.js";
import { ROOT } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { partsOf } from "../support/stack.js";
import { configOf, generated, httpFilter, localRateLimit, rbac } from "./parts.js";

const SHIPPED = parse(readFileSync(`${ROOT}envoy/waybill.yaml`, "utf8"));
const FILES = { url: "http://files:8080/mcp", tools: { read_file: "read" } };
const withServers = (servers, rest = {}) => ({
  ...SHIPPED,
  mcp: { servers: { ...SHIPPED.mcp.servers, ...servers } },
  ...rest,
});
const CONFIG = configOf(withServers({ files: FILES }, { keepHeaders: ["x-mcp-tenant"] }));
const SOUND = JSON.stringify(generated(CONFIG));

/** With no config if it is undefined. */
function linesOf(envoy, config) {
  const findings = diagnose(new Field(envoy), config ?? configOf({}), config !== undefined);
  return findings.map(({ code, setting, suggestion }) => `${code}: ${setting}${suggestion ? `; ${suggestion}` : ""}`);
}

function changed(patch, text = SOUND) {
  const parts = partsOf(JSON.parse(text));
  patch(parts);
  return parts.bootstrap;
}

const adding = (filter) => (parts) => parts.manager.http_filters.splice(-2, 0, filter);
const allowing = (permission) => adding(rbac(permission));
const header = (name, exact) => ({ header: { name, string_match: { exact } } });
const label = (key, exact) => ({ filter: "waybill", path: [{ key }], value: { string_match: { exact } } });
const withPolicy = (policy) => adding(httpFilter("rbac", "rbac.v3.RBAC", { rules: { policies: { policy } } }));
const onRoute = (name, permission) => (parts) => {
  adding(rbac())(parts);
  parts.routes.find((route) => route.name === name).typed_per_filter_config.rbac = {
    "@type": typeUrl("extensions.filters.http.rbac.v3.RBACPerRoute"),
    rbac: rbac(permission).typed_config,
  };
};
const logging = (format) => (parts) => {
  parts.manager.access_log[0].typed_config.log_format.json_format.extra = format;
};
const logFilter = (expression) => (parts) => {
  parts.manager.access_log[0].filter = { extension_filter: { typed_config: { expression } } };
};
const limiting = (rate_limits, descriptors) => {
  const filter = localRateLimit();
  Object.assign(filter.typed_config, { rate_limits, descriptors });
  return adding(filter);
};
const select = (operand, field) => ({ select_expr: { operand, field } });
const call = (name, ...args) => ({ call_expr: { function: name, args } });
const text = (string_value) => ({ const_expr: { string_value } });
const HEADERS = select({ ident_expr: { name: "request" } }, "headers");
const NOTES = select(select({ ident_expr: { name: "metadata" } }, "filter_metadata"), "waybill");
const input = (header_name) => ({ typed_config: { header_name } });
const genericRbac = (matcher) => adding(httpFilter("rbac", "rbac.v3.RBAC", { matcher }));

/** Each place compares this header, or this key, with this value. */
const BY_HEADER = {
  "an RBAC permission": (name, value) => allowing({ not_rule: header(name, value) }),
  "an RBAC principal": (name, value) => withPolicy({ principals: [header(name, value)] }),
  "an older matcher": (name, exact_match) => allowing({ header: { name, exact_match } }),
  "a regex": (name, value) =>
    allowing({ header: { name, string_match: { safe_regex: { regex: `^(other|${value})$` } } } }),
  "a route's RBAC": (name, value) => onRoute("a2a.weather", header(name, value)),
  "a CEL tree": (name, value) =>
    withPolicy({ condition: call("_==_", call("_[_]", HEADERS, text(name)), text(value)) }),
  "a route's match": (name, value) => (parts) =>
    parts.routes.splice(-1, 0, { match: { path: "/x", headers: [header(name, value).header] } }),
  "a JWT rule": (name, value) =>
    adding(
      httpFilter("jwt", "jwt_authn.v3.JwtAuthentication", {
        rules: [{ match: { prefix: "/", headers: [header(name, value).header] } }],
      }),
    ),
  "a rate limit's match": (name, value) =>
    limiting([{ actions: [{ header_value_match: { headers: [header(name, value).header] } }] }], []),
  "a descriptor": (header_name, value) =>
    limiting(
      [{ actions: [{ request_headers: { header_name, descriptor_key: "k" } }] }],
      [{ entries: [{ key: "k", value }] }],
    ),
  "a generic predicate": (name, exact) =>
    genericRbac({
      matcher_list: { matchers: [{ predicate: { single_predicate: { input: input(name), value_match: { exact } } } }] },
    }),
  "a generic tree": (name, value) =>
    genericRbac({ matcher_tree: { input: input(name), exact_match_map: { map: { [value]: {} } } } }),
  "a log's CEL filter": (name, value) => logFilter(`request.headers['${name}'] in ['other', "${value}"]`),
};
const BY_METADATA = {
  "an RBAC permission": (key, value) => allowing({ sourced_metadata: { metadata_matcher: label(key, value) } }),
  "a list of values": (key, exact) =>
    allowing({
      metadata: { ...label(key, ""), value: { or_match: { value_matchers: [{ string_match: { exact } }] } } },
    }),
  "a CEL tree": (key, value) => withPolicy({ condition: call("_!=_", text(value), select(NOTES, key)) }),
  "a route's match": (key, value) => (parts) =>
    parts.routes.splice(-1, 0, { match: { path: "/x", dynamic_metadata: [label(key, value)] } }),
  "a descriptor": (key, value) =>
    limiting(
      [{ actions: [{ metadata: { descriptor_key: "k", metadata_key: { key: "waybill", path: [{ key }] } } }] }],
      [{ entries: [{ key: "k", value }] }],
    ),
  "a log's CEL filter": (key, value) => logFilter(`metadata.filter_metadata['waybill'].${key} == '${value}'`),
};

const OURS = /^(unknown|unlisted|descriptor)/;
const found = (patch, config?) => linesOf(changed(patch), config).filter((line) => OURS.test(line));
const inCamelCase = (envoy) =>
  JSON.parse(
    JSON.stringify(envoy).replace(/"[a-z_]+":/g, (key) =>
      /^"read_/.test(key) ? key : key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    ),
  );

describe.each([
  ["header", BY_HEADER, "x-mcp-toolname", "x-mcp-tool", 'unknown_label: header "x-mcp-tool"'],
  ["metadata", BY_METADATA, "mcp_toolname", "mcp_tool", 'unknown_metadata: metadata "waybill:mcp_tool"'],
])("a tool by its %s", (_, places, right, wrong, finding) => {
  test.each(Object.entries(places))("in %s", (_, place) => {
    expect(found(place(right, "read_file"), CONFIG)).toEqual([]);
    expect(found(place(wrong, "read_file"))).toEqual([`${finding}; did you mean ${right}?`]);
    const unlisted = `unlisted_name: ${right}: "read_files" is not a tool of any server; did you mean read_file?`;
    expect(found(place(right, "read_files"), CONFIG)).toEqual([unlisted]);
    expect(linesOf(inCamelCase(changed(place(right, "read_files"))), CONFIG)).toContain(unlisted);
    expect(found(place(right, "read_files"))).toEqual([]);
  });
});

test.each([
  ["%REQ(X-MCP-TOOL)%", ['header "x-mcp-tool"']],
  ["%REQ(x-id?x_mcp_toolname):9%", ['header "x_mcp_toolname"']],
  ["%REQ(x-mpc-toolname)% %REQ(mcp-toolname)%", ['header "x-mpc-toolname"', 'header "mcp-toolname"']],
  ["%DYNAMIC_METADATA(waybill:tool)%", ['metadata "waybill:tool"']],
  ["%METADATA(DYNAMIC:waybil:mcp_method)%", ['metadata "waybil:mcp_method"']],
  ["%CEL('rules' in metadata.filter_metadata['waybill'])%", ['metadata "waybill:rules"']],
  ["%CEL(metadata.filter_metadata.waybill.size())% %DYNAMIC_METADATA(waybill)% %METADATA(ROUTE:waybill:x)%", []],
  ["%REQ(mcp-method)% %REQ(x-app-version)% %REQ(x-a2a-extensions)% %REQ(x-mcp-approver)% %REQ(x-mcp-tenant)%", []],
])("a log field %s", (format, settings) => {
  expect(found(logging(format), CONFIG).map((line) => line.replace(/^\w+: |;.*/g, ""))).toEqual(settings);
});

test("a header that Envoy itself sets may be read", () => {
  const setting = (parts) => {
    logging("%REQ(x-mcp-team)%")(parts);
    parts.routes[0].request_headers_to_add = [{ header: { key: "X-Mcp-Team", value: "a" } }];
  };
  expect(found(setting, CONFIG)).toEqual([]);
});

test.each([
  ["x-mcp-servername", "file", "is not a listed server; did you mean files?"],
  ["x-a2a-agent", "wether", "is not a listed agent; did you mean weather?"],
  ["x-mcp-promptname", "diagnose", undefined],
  ["x-mcp-method", "tool/call", "is not an MCP method's label; did you mean tools/call?"],
  ["x-a2a-method", "tasks/cancel", "is not an A2A method's label; did you mean CancelTask?"],
  ["x-mcp-access", "Read", "is not an access level; did you mean read?"],
  ["x-mcp-toolname", "other", undefined],
])("%s: %s", (name, value, ending) => {
  const lines = ending ? [`unlisted_name: ${name}: "${value}" ${ending}`] : [];
  expect(found(allowing(header(name, value)), CONFIG)).toEqual(lines);
});

describe("a tool is looked up at the server that its rule is for", () => {
  const tool = header("x-mcp-toolname", "read_file");
  const server = header("x-mcp-servername", "control-plane");
  const both = (...rules) => allowing({ and_rules: { rules } });
  const actions = ["servername", "toolname"].map((key) => ({
    request_headers: { header_name: `x-mcp-${key}`, descriptor_key: key },
  }));
  const entries = [
    { key: "servername", value: "control-plane" },
    { key: "toolname", value: "read_file" },
  ];
  test.each([
    ["beside it", 1, both(server, { or_rules: { rules: [tool] } })],
    ["by its route", 1, onRoute("mcp.control-plane", tool)],
    ["in a descriptor", 1, limiting([{ actions }], [{ entries }])],
    ["not when that server is excluded", 0, both({ not_rule: server }, tool)],
    ["not when it is an alternative", 0, allowing({ or_rules: { rules: [server, tool] } })],
  ])("%s", (_, count, patch) => {
    expect(found(patch, CONFIG)).toEqual(Array(count).fill(expect.stringContaining("is not a tool of control-plane")));
  });

  test("a server that lists no tools may have any", () => {
    const config = configOf(withServers({ files: { url: FILES.url } }));
    expect(found(allowing(header("x-mcp-toolname", "anything")), config)).toEqual([]);
  });

  test("a prompt too", () => {
    expect(found(both(server, header("x-mcp-promptname", "diagnosis")), CONFIG)).toEqual([
      expect.stringContaining("is not a prompt of control-plane; did you mean diagnose?"),
    ]);
  });
});

test.each([
  [["a=x b:3", "a b:35"], ['descriptors_overlap: "a=x, b=*" overlaps "a=*, b=*"']],
  [["a=x b:3", "a b=y:35"], ['descriptors_overlap: "a=x, b=*" overlaps "a=*, b=y"']],
  [["a b:3", "a b:35"], ['descriptors_overlap: "a=*, b=*" overlaps "a=*, b=*"']],
  [["a b:3", "a=x b=y:35"], ['descriptor_lifts_limit: "a=x, b=y" overlaps "a=*, b=*"']],
  [["a b:35", "a=x b=y:3"], []],
  [["a=x b:3", "a=z b:35"], []],
  [["b a:3"], [expect.stringMatching(/^descriptor_unused: keys \["b","a"\]; .*\["a","b"\]/)]],
])("descriptors %j", (written, lines) => {
  const actions = ["a", "b"].map((key) => ({ request_headers: { header_name: key, descriptor_key: key } }));
  const descriptors = written.map((each) => {
    const [entries, calls] = each.split(":");
    return {
      entries: entries.split(" ").map((entry) => ({ key: entry[0], value: entry.slice(2) })),
      token_bucket: { max_tokens: Number(calls), fill_interval: "60s" },
    };
  });
  expect(found(limiting([{ actions }], descriptors), CONFIG)).toEqual(lines);
});

describe("a listed name", () => {
  const shipped = configOf(SHIPPED);
  const jwtOf = ({ manager }) => manager.http_filters.find(({ name }) => name === "jwt_authn").typed_config;

  test("that Envoy has not heard of has no route", () => {
    expect(linesOf(generated(shipped), CONFIG)).toEqual(["name_not_routed: no route for mcp.files at /mcp/files"]);
  });

  test("is routed by a catch-all, and needs no route without a url", () => {
    const catchAll = (parts) => parts.routes.unshift({ match: { prefix: "/mcp/" }, route: { cluster: "mcp.files" } });
    expect(linesOf(changed(catchAll, JSON.stringify(generated(shipped))), CONFIG).join()).not.toContain("not_routed");
    const config = configOf(withServers({ files: {} }));
    expect(linesOf(generated(config), config)).toEqual([]);
  });

  test("with no JWT rule is closed by the recipe's last rules, and open without them", () => {
    const envoy = generated(CONFIG, [recipe("jwt")]);
    expect(linesOf(envoy, CONFIG)).toEqual(["no_jwt_rule: no rule for mcp.files, so no token is good"]);
    jwtOf(partsOf(envoy)).rules.splice(-2);
    expect(linesOf(envoy, CONFIG)).toEqual(["no_jwt_rule: no rule for mcp.files, so it needs no token"]);
    jwtOf(partsOf(envoy)).rules.push({ match: { prefix: "/mcp/files" } });
    expect(linesOf(envoy, CONFIG)).toEqual([]);
  });

  const approvals = { issuer: "https://id.example", jwks: "keys.json", audience: "https://agents.example/approvals" };
  const approving = configOf({ ...SHIPPED, gate: {}, approvals });

  test.each([
    [{ "forward: true": "forward: false" }, "approvals_token_dropped: forward: false"],
    [{ "forward: true": "" }, "approvals_token_dropped: forward: false"],
    [
      { '"https://agents.example/mcp/approvals", ': "" },
      "approvals_audience: audiences lack https://agents.example/mcp/approvals",
    ],
  ])("approvals, with %j in the recipe", (edits, line) => {
    expect(linesOf(generated(approving, [recipe("jwt", edits)]), approving)).toEqual([line]);
    expect(linesOf(generated(shipped, [recipe("jwt", edits)]), shipped)).toEqual([]);
  });

  test("the shipped recipes fit the shipped config, with and without approvals", () => {
    const recipes = readdirSync(`${ROOT}envoy/recipes`).map((name) => `${ROOT}envoy/recipes/${name}`);
    for (const config of [shipped, approving]) expect(linesOf(generated(config, recipes), config)).toEqual([]);
    for (const each of recipes) expect(linesOf(generated(shipped, [each]), shipped)).toEqual([]);
  });
});
