// Pieces of Envoy config that the doctor's tests put in right and wrong places, and a way to run it.
import { typeUrl } from "../../src/wiring/envoy-api.js";
import { waybill } from "../support/cli.js";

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
