// Envoy and Waybill can hold different configs. So a route forwards only what is labelled with its own backend's name.
import type { Target } from "../config/config.js";
import { NAME_FILTER } from "../contract/filters.js";
import { NAME_LABELS } from "../contract/labels.js";
import { METADATA_NAMESPACE } from "../contract/metadata.js";
import { typeUrl } from "./settings.js";
import { commented } from "./yaml-tree.js";

/** Keeps this filter's statistics and metadata apart from those of other RBAC filters. */
const STAT_PREFIX = "waybill_name_";

/** It has no rules of its own, so it leaves other routes alone. */
export function nameFilter(): object {
  return commented("Runs each route's rule on the name. It is late, so that no filter picks another route after it.", {
    name: NAME_FILTER,
    typed_config: { "@type": typeUrl("extensions.filters.http.rbac.v3.RBAC"), rules_stat_prefix: STAT_PREFIX },
  });
}

/** A route's `typed_per_filter_config`. A denial puts the policy's name in the access log. */
function denying(name: string, policy: object): object {
  const rules = { action: "DENY", policies: { [name]: policy } };
  return {
    [NAME_FILTER]: {
      "@type": typeUrl("extensions.filters.http.rbac.v3.RBACPerRoute"),
      rbac: { rules_stat_prefix: STAT_PREFIX, rules },
    },
  };
}

/** For a route to this agent or server. It reads the metadata, which a client cannot write. */
export function nameCheck({ protocol, name }: Target): object {
  const label = {
    filter: METADATA_NAMESPACE,
    path: [{ key: NAME_LABELS[protocol] }],
    value: { string_match: { exact: name } },
  };
  const policy = {
    permissions: [{ any: true }],
    principals: [{ not_id: { sourced_metadata: { metadata_matcher: label } } }],
  };
  return denying(`not-labelled-${protocol}.${name}`, policy);
}

/** For the approvers' site. Its server resolves `/approvals/../mcp`, which would reach the built-in tools unlabelled. */
export function dotSegmentCheck(): object {
  const path = { safe_regex: { regex: "(?i).*([.]|%2e){2}.*" } };
  return denying("dot-segment", { permissions: [{ url_path: { path } }], principals: [{ any: true }] });
}
