// Pieces of Envoy config that the doctor's tests put in right and wrong places, and a way to run it.
import { parse } from "yaml";
import { enabledParts } from "../../src/config/config.js";
import { parseConfig } from "../../src/config/load.js";
import { bootstrapFor } from "../../src/wiring/envoy/bootstrap.js";
import { typeUrl } from "../../src/wiring/envoy-api.js";
import { waybill } from "../support/cli.js";

export const configOf = (settings) => parseConfig(JSON.stringify(settings), "waybill.yaml");

/** What `waybill envoy-config` prints, parsed. */
export function generated(config, recipes = []) {
  const address = { host: "127.0.0.1", port: 9002 };
  const places = {
    listener: address,
    envoyAdmin: address,
    waybill: [address],
    parts: new Map(enabledParts(config).map((key) => [key, [address]])),
  };
  return parse(bootstrapFor(config, { ...places, caFile: "ca.crt", with: recipes }));
}

/** The codes that the command finds in a running Envoy. */
export async function doctor({ envoy, configFile }) {
  const { code, stdout } = await waybill(["doctor", "--envoy-admin", envoy.admin, "--config", configFile, "--json"]);
  const { findings } = JSON.parse(stdout);
  const codesOf = (level) => [...new Set(findings.filter((each) => each.level === level).map(({ code }) => code))];
  return { exit: code, errors: codesOf("error"), warnings: codesOf("warning") };
}

export const httpFilter = (name, type, config = {}) => ({
  name,
  typed_config: { "@type": typeUrl(`extensions.filters.http.${type}`), ...config },
});

export const TURNED_OFF = { "@type": typeUrl("config.route.v3.FilterConfig"), disabled: true };
export const LABEL_OFF = { typed_per_filter_config: { waybill: TURNED_OFF } };

/** Leaves routes as a config that was written by hand, or by an earlier release, has them. */
export function withoutNameCheck({ manager }) {
  manager.http_filters = manager.http_filters.filter(({ name }) => name !== "waybill.name");
}

export const labelIs = (exact) => ({ name: "x-a2a-access", string_match: { exact } });

/** By default it allows reads only. */
export const rbac = (permission: object = { header: labelIs("read") }) =>
  httpFilter("rbac", "rbac.v3.RBAC", {
    rules: { policies: { only: { permissions: [permission], principals: [{ any: true }] } } },
  });

export const extAuthz = (config) => httpFilter("authz", "ext_authz.v3.ExtAuthz", config);

export const BY_METHOD = [
  { actions: [{ request_headers: { header_name: "x-a2a-method", descriptor_key: "method" } }] },
];

/** One CancelTask an hour. */
export function localRateLimit() {
  const always = { runtime_key: "limit", default_value: { numerator: 100 } };
  const bucket = (max_tokens) => ({ max_tokens, fill_interval: "3600s" });
  return httpFilter("limit", "local_ratelimit.v3.LocalRateLimit", {
    stat_prefix: "limit",
    filter_enabled: always,
    filter_enforced: always,
    token_bucket: bucket(100),
    rate_limits: BY_METHOD,
    descriptors: [{ entries: [{ key: "method", value: "CancelTask" }], token_bucket: bucket(1) }],
  });
}

/** A config with every key that Envoy enforces, and every kind of route. */
export const policySettings = ({ url }, issuer) => ({
  publicUrl: "https://agents.example",
  auth: { issuer, jwks: `${issuer}/jwks` },
  gate: { listen: "127.0.0.1:0" },
  approvals: { listen: "127.0.0.1:0" },
  a2a: {
    agents: {
      weather: { url: `${url}/a2a`, card: `${url}/card.json`, credential: { header: "x-key", env: "PATH" } },
      ops: { url: `${url}/ops`, host: "ops.example" },
    },
  },
  mcp: {
    servers: {
      files: {
        url: `${url}/files/`,
        tools: { read_file: "read", write_file: "write", purge: "write" },
        credential: { env: "PATH" },
      },
      default: { url: `${url}/default`, tools: ["search"], errors: "in-band" },
      hosted: { url: `${url}/hosted`, host: "tools.example", forwardToken: true },
    },
  },
  access: {
    support: { who: { "realm.roles": ["a", "b"] }, mcp: { files: "read", approvals: "write" }, a2a: { ops: "read" } },
    ci: {
      who: { sub: "ci-bot", level: 0, human: false, scope: "files" },
      mcp: { files: ["read_file", { write_file: { path: { under: "/tmp" } } }] },
    },
  },
  limits: [
    { per: "caller", rate: "600/min" },
    { mcp: "files", tool: "write_file", per: "caller", rate: "3/h" },
    { a2a: "weather", method: "SendMessage", rate: "5/s" },
  ],
});
