// Envoy and Waybill can hold different configs. So a route forwards only what is labelled with its own backend's name.
import type { Config, Target } from "../../config/config.js";
import { NAME_FILTER } from "../../contract/filters.js";
import { NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { isNotFound } from "../../routing/routes.js";
import { type RbacPolicy, type Typed, typed } from "../envoy-api.js";
import { commented } from "../message.js";
import type { Platform } from "../platform.js";
import type { Filter } from "./filter.js";

/** Keeps this filter's statistics and metadata apart from those of other RBAC filters. */
const STAT_PREFIX = "waybill_name_";

/** A denial puts the policy's name in the access log. */
function denying(name: string, policy: RbacPolicy): Typed {
  const rules = { action: "DENY", policies: { [name]: policy } };
  return typed("extensions.filters.http.rbac.v3.RBACPerRoute", { rbac: { rules_stat_prefix: STAT_PREFIX, rules } });
}

/** For a route to this agent or server. It reads the metadata, which a client cannot write. */
export function nameCheck({ protocol, name }: Target): Typed {
  const label = {
    filter: METADATA_NAMESPACE,
    path: [{ key: NAME_LABELS[protocol] }],
    value: { string_match: { exact: name } },
  };
  return denying(`not-labelled-${protocol}.${name}`, {
    permissions: [{ any: true }],
    principals: [{ not_id: { sourced_metadata: { metadata_matcher: label } } }],
  });
}

/** For the approvers' site. Its server resolves `/approvals/../mcp`, which would reach the built-in tools unlabelled. */
function dotSegmentCheck(): Typed {
  const path = { safe_regex: { regex: "(?i).*([.]|%2e){2}.*" } };
  return denying("dot-segment", { permissions: [{ url_path: { path } }], principals: [{ any: true }] });
}

/** It has no rules of its own, so it leaves other routes alone. */
export function nameFilter(_config: Config, platform: Platform): Filter {
  return {
    http: commented("Runs each route's rule on the name. It is late, so that no filter picks another route after it.", {
      name: NAME_FILTER,
      typed_config: typed("extensions.filters.http.rbac.v3.RBAC", { rules_stat_prefix: STAT_PREFIX }),
    }),
    onRoute(route) {
      if (isNotFound(route)) return undefined;
      if (route.owner) return nameCheck(route.owner);
      return route.part === "approvals" && !platform.normalizesPaths ? dotSegmentCheck() : undefined;
    },
  };
}
