// The label filter's own settings.
import { observeWarnings } from "../../../config/warnings.js";
import type { Field } from "../field.js";
import { LABELS } from "../label-use.js";
import { isForwarded, regexMatches } from "../matching.js";
import type { Chain, Filter, Spot } from "../model.js";
import { type Modes, modeOf } from "../processors.js";
import type { Use } from "../survey.js";
import { type Check, when, wrongModes } from "./check.js";

/** Headers on which a label or a refusal depends. */
const JUDGED = [
  ...[":authority", ":method", ":path", "content-type", "content-encoding", "upgrade", "x-http-method-override"],
  ...["a2a-version", "mcp-method", "mcp-name", "mcp-protocol-version"],
];

/** Samples of the other names that are stripped. */
function lookalikes({ manager }: Chain): string[] {
  const underscores = manager.get("common_http_protocol_options.headers_with_underscores_action");
  const arrive = underscores.choice(["ALLOW", "REJECT_REQUEST", "DROP_HEADER"]) === "ALLOW";
  return ["x-a2a-any", "x-mcp-any", ...(arrive ? ["x_a2a_method", "x_mcp_method"] : [])];
}

function some(names: readonly string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? " and more" : "");
}

function hiddenHeaders({ chain, filter }: Use): Spot[] {
  const rules = filter.config.get("forward_rules");
  const hidden = [...JUDGED, ...LABELS, ...lookalikes(chain)].filter((name) => !isForwarded(rules, name));
  return when(hidden.length > 0, rules, `forward_rules hide ${some(hidden)}`);
}

/** `byDefault` is what Envoy does with the name when no rule speaks of it. */
export function mayChange(rules: Field, name: string, byDefault = true): boolean {
  if (regexMatches(rules.get("disallow_expression"), name)) return false;
  return regexMatches(rules.get("allow_expression"), name) || (byDefault && !rules.get("disallow_all").flag);
}

function frozenHeaders({ chain, filter }: Use): Spot[] {
  const rules = filter.config.get("mutation_rules");
  // With disallow_is_error, a request whose header cannot be stripped fails.
  const needed = rules.get("disallow_is_error").flag ? LABELS : [...LABELS, ...lookalikes(chain)];
  const frozen = needed.filter((name) => !mayChange(rules, name));
  return when(frozen.length > 0, rules, `mutation_rules forbid changing ${some(frozen)}`);
}

function mayAskForTrailers({ config }: Filter): boolean {
  const allowed = config.get("allowed_override_modes").items;
  const sendsTrailers = (modes: Field): boolean => modeOf(modes, "request_trailer_mode") === "SEND";
  return config.get("allow_mode_override").flag === true && (allowed.length === 0 || allowed.some(sendsTrailers));
}

function needs(modes: Modes): Check["find"] {
  return ({ labels }) => labels.flatMap(({ filter }) => wrongModes(filter, modes));
}

export const LABEL_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "header_mode",
    harm: "Envoy passes the client's headers on before Waybill has seen them, forged labels included.",
    fix: "Set request_header_mode: SEND.",
    find: needs({ request_header_mode: "SEND" }),
  },
  {
    level: "error",
    code: "body_mode",
    harm: "Unread bytes could go upstream, so Waybill refuses every request in scope that has a body.",
    fix: "Set request_body_mode: BUFFERED.",
    find: needs({ request_body_mode: "BUFFERED" }),
  },
  {
    level: "error",
    code: "forward_rules",
    harm: "Waybill cannot strip or judge a header that it is not shown, and the backend still gets it.",
    fix: "Remove forward_rules, or list only secrets such as authorization under disallowed_headers.",
    find: ({ labels }) => labels.flatMap(hiddenHeaders),
  },
  {
    level: "error",
    code: "mutation_rules",
    harm: "Envoy skips those changes, so the client's own labels stand. With disallow_is_error, requests fail.",
    fix: 'Remove mutation_rules, or allow the names with allow_expression: { regex: "x[-_](a2a|mcp)[-_].*|content-type" }.',
    find: ({ labels }) => labels.flatMap(frozenHeaders),
  },
  {
    level: "warning",
    code: "trailer_mode",
    harm: "Forged labels in trailers are not stripped, and a POST with trailers and no body goes on as other.",
    fix: "Set request_trailer_mode: SEND, or allow_mode_override: true so that Waybill can ask for trailers.",
    find: ({ labels }) =>
      labels.flatMap(({ filter }) =>
        mayAskForTrailers(filter) ? [] : wrongModes(filter, { request_trailer_mode: "SEND" }),
      ),
  },
  {
    level: "warning",
    code: "observe_mode",
    harm: "A label does not describe what that backend runs.",
    fix: "Remove mode: observe once the roll-out shows no would_refuse.",
    find: ({ config }) => observeWarnings(config).map((setting) => ({ where: "Waybill's config", setting })),
  },
];
