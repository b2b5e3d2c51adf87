// The label filter's own settings, and the headers that either filter is shown.
import { observeWarnings } from "../../config/warnings.js";
import { LABEL_HEADERS, RESERVED_HEADER } from "../../contract/labels.js";
import { PROTOCOLS } from "../../contract/names.js";
import { GATE_PROCESSOR, LABEL_PROCESSOR, type Modes } from "../../contract/processors.js";
import { METHOD_LABELS } from "../../wiring/matchers.js";
import type { Field } from "../field.js";
import { LABELS } from "../label-use.js";
import { isForwarded, regexMatches } from "../matching.js";
import type { Chain, Filter, Spot } from "../model.js";
import { modeOf } from "../processors.js";
import type { Use } from "../survey.js";
import { type Check, when, wrongMode } from "./check.js";

/** Samples of the other names that are stripped. */
const LOOKALIKES = [
  ...PROTOCOLS.map((protocol) => `x-${protocol}-any`),
  ...PROTOCOLS.map((protocol) => LABEL_HEADERS[METHOD_LABELS[protocol]].replaceAll("-", "_")),
];
/** The rules also apply to a refusal, which sets its content type. */
const CHANGED_HEADERS = `${RESERVED_HEADER.source.replace("^", "")}.*|content-type`;

const required = (mode: keyof Modes): string => `${mode}: ${LABEL_PROCESSOR.requiredModes[mode]}`;

/** Those of `names` that Envoy lets in. */
function arriving({ manager }: Chain, names: readonly string[]): readonly string[] {
  const underscores = manager.get("common_http_protocol_options.headers_with_underscores_action");
  const allowsUnderscores = underscores.choice(["ALLOW", "REJECT_REQUEST", "DROP_HEADER"]) === "ALLOW";
  return allowsUnderscores ? names : names.filter((name) => !name.includes("_"));
}

function some(names: readonly string[]): string {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? " and more" : "");
}

function hiddenHeaders({ chain, filter }: Use, needed: readonly string[]): Spot[] {
  const rules = filter.config.get("forward_rules");
  const hidden = arriving(chain, needed).filter((name) => !isForwarded(rules, name));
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
  const needed = rules.get("disallow_is_error").flag ? LABELS : [...LABELS, ...arriving(chain, LOOKALIKES)];
  const frozen = needed.filter((name) => !mayChange(rules, name));
  return when(frozen.length > 0, rules, `mutation_rules forbid changing ${some(frozen)}`);
}

function mayAskForTrailers({ config }: Filter): boolean {
  const allowed = config.get("allowed_override_modes").items;
  const sendsTrailers = (modes: Field): boolean =>
    modeOf(modes, "request_trailer_mode") === LABEL_PROCESSOR.requiredModes.request_trailer_mode;
  return config.get("allow_mode_override").flag === true && (allowed.length === 0 || allowed.some(sendsTrailers));
}

function needs(mode: keyof Modes): Check["find"] {
  return ({ labels }) => labels.flatMap(({ filter }) => wrongMode(filter, LABEL_PROCESSOR, mode));
}

export const LABEL_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "header_mode",
    harm: "Envoy passes the client's headers on before Waybill has seen them, forged labels included.",
    fix: `Set ${required("request_header_mode")}.`,
    find: needs("request_header_mode"),
  },
  {
    level: "error",
    code: "body_mode",
    harm: "Unread bytes could go upstream, so Waybill refuses every request in scope that has a body.",
    fix: `Set ${required("request_body_mode")}.`,
    find: needs("request_body_mode"),
  },
  {
    level: "error",
    code: "forward_rules",
    harm: "Waybill cannot strip or judge a header that it is not shown, and the backend still gets it.",
    fix: "Remove forward_rules, or list only secrets such as authorization under disallowed_headers.",
    find: ({ labels, gates }) => [
      ...labels.flatMap((use) => hiddenHeaders(use, [...LABEL_PROCESSOR.judgedHeaders, ...LABELS, ...LOOKALIKES])),
      ...gates.flatMap((use) => hiddenHeaders(use, GATE_PROCESSOR.judgedHeaders)),
    ],
  },
  {
    level: "error",
    code: "mutation_rules",
    harm: "Envoy skips those changes, so the client's own labels stand. With disallow_is_error, requests fail.",
    fix: `Remove mutation_rules, or allow the names with allow_expression: { regex: "${CHANGED_HEADERS}" }.`,
    find: ({ labels }) => labels.flatMap(frozenHeaders),
  },
  {
    level: "warning",
    code: "trailer_mode",
    harm: "Forged labels in trailers are not stripped, and a POST with trailers and no body goes on as other.",
    fix: `Set ${required("request_trailer_mode")}, or allow_mode_override: true so that Waybill can ask for trailers.`,
    find: ({ labels }) =>
      labels.flatMap(({ filter }) =>
        mayAskForTrailers(filter) ? [] : wrongMode(filter, LABEL_PROCESSOR, "request_trailer_mode"),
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
