// The gate's filter.
import { needsApprovals, type Ownership, targetsOf } from "../../config/config.js";
import { GUARD_TYPES } from "../../contract/filters.js";
import { OPEN_REQUESTS } from "../../contract/limits.js";
import { CALLER_KEY, CALLER_KEYS, CALLER_NAMESPACE } from "../../contract/metadata.js";
import { DUPLEX_HEADER, GATE_PROCESSOR, MAX_RETRIES_HEADER } from "../../contract/processors.js";
import type { Field } from "../field.js";
import { canGetTo } from "../lookup.js";
import type { Spot } from "../model.js";
import { MODE_KEYS, namespacesOf, processorsIn, settingOf } from "../processors.js";
import { carriesCalls, type Survey, type Use } from "../survey.js";
import { type Check, switchedOn, when, wrongMode } from "./check.js";
import { mayChange } from "./label.js";
import { clustersOf } from "./processor.js";

const ENVOY_MAX_REQUESTS = 1024;
const UNGATED = "A block would stop nothing there, callers share their sessions and tasks, and no approval is checked.";

function eachGate(find: (use: Use) => Spot[]): Check["find"] {
  return ({ gates }) => gates.flatMap(find);
}

function tooEarly({ filter, later }: Use): Spot[] {
  const missed = later.filter((each) => GUARD_TYPES.includes(each.type) || each === processorsIn(later).label);
  return missed.map(({ name }) => ({ where: filter.config.where, setting: `runs before ${JSON.stringify(name)}` }));
}

const NEED_CALLERS: readonly Ownership[] = ["enforce", "observe"];

/** Without `auth`, outcomes and the audit trail need no caller. An agent whose name passes unlisted has its ownership enforced. */
function needsCaller({ config, knowsScope, labelled }: Survey): boolean {
  const { enabled, prefix, targets } = config.a2a;
  const passesUnlisted = enabled && targets.unlisted === "pass" && config.store.kind !== "none";
  return (
    !knowsScope ||
    config.auth !== undefined ||
    targetsOf(config).some((each) =>
      each.protocol === "a2a" ? NEED_CALLERS.includes(each.ownership) : needsApprovals(each),
    ) ||
    (passesUnlisted && labelled.some((route) => carriesCalls(route) && canGetTo(route, `${prefix}/x`)))
  );
}

function missingNamespaces({ filter }: Use, needed: readonly string[]): Spot[] {
  const forwarded = namespacesOf(filter, "forwarding");
  return needed.flatMap((name) =>
    when(!forwarded.texts.includes(name), forwarded, `metadata_options.forwarding_namespaces lacks ${name}`),
  );
}

function noCaller({ chain }: Use): Spot[] {
  const providers = chain.filters.flatMap(({ type, config }) =>
    type === "JwtAuthentication" ? config.get("providers").values : [],
  );
  const namesCaller = providers.some((provider) =>
    CALLER_KEYS.includes(provider.get("payload_in_metadata").text ?? ""),
  );
  return when(!namesCaller, providers[0] ?? chain.manager, `no provider has payload_in_metadata: ${CALLER_KEY}`);
}

function allowsRetries({ filter }: Use): Spot[] {
  const rules = filter.config.get("mutation_rules");
  const canStop = mayChange(rules, MAX_RETRIES_HEADER, rules.get("allow_envoy").flag ?? false);
  return when(!canStop, rules, `mutation_rules forbid changing ${MAX_RETRIES_HEADER}`);
}

/** With each of these, Envoy silently ignores a change of modes that the gate has been told it may ask for. */
function ignoresOverrides({ filter }: Use): Spot[] {
  const { config } = filter;
  const told = settingOf(filter, "grpc_service").get("initial_metadata").items;
  if (!told.some((each) => each.get("key").text === DUPLEX_HEADER)) return [];
  return [
    ...when(!config.get("allow_mode_override").flag, config, "allow_mode_override: false"),
    ...when(config.get("allowed_override_modes").items.length > 0, config, "allowed_override_modes"),
    ...switchedOn(filter, "send_body_without_waiting_for_header_response"),
  ];
}

function fewStreams(cluster: Field): Spot[] {
  const isDefault = (each: Field): boolean => each.get("priority").choice(["DEFAULT", "HIGH"]) === "DEFAULT";
  const thresholds = cluster.get("circuit_breakers.thresholds").items.find(isDefault);
  const most = thresholds?.get("max_requests").number ?? ENVOY_MAX_REQUESTS;
  return when(most <= ENVOY_MAX_REQUESTS, cluster, `circuit_breakers.thresholds.max_requests: ${most}`);
}

function ungated({ gates, labelled }: Survey): Spot[] {
  const gated = new Set(gates.map(({ route }) => route));
  const routes = gates.length > 0 ? labelled.filter(carriesCalls) : [];
  return routes.flatMap((route) => when(!gated.has(route) && !route.isUpgrade, route, "the gate is off"));
}

export const GATE_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "no_gate_filter",
    harm: `Envoy never calls the gate, which auth or gate turns on. ${UNGATED}`,
    fix: "Print Envoy's config again with waybill envoy-config, or add the gate's filter as that prints it.",
    find: ({ config, gates }) => when(config.gate && gates.length === 0, { where: "every listener" }, "http_filters"),
  },
  {
    level: "error",
    code: "gate_is_off",
    harm: "Envoy calls a gate that this config does not start, so every call fails.",
    fix: "Turn the gate on in Waybill's config, or print Envoy's config again.",
    find: ({ config, knowsScope, gates }) =>
      gates.flatMap(({ filter }) => when(knowsScope && !config.gate, filter.config, "the gate's filter")),
  },
  {
    level: "error",
    code: "gate_order",
    harm: "The gate acts on requests that are not yet labelled, authenticated, allowed or counted.",
    fix: "Make the gate the last filter before the router.",
    find: eachGate(tooEarly),
  },
  {
    level: "error",
    code: "gate_namespaces",
    harm: "The gate is not told the labels or the caller, so it refuses.",
    fix: `Set forwarding_namespaces: { untyped: [${GATE_PROCESSOR.reads.join(", ")}] }.`,
    find: (survey) => {
      const needed = GATE_PROCESSOR.reads.filter((name) => name !== CALLER_NAMESPACE || needsCaller(survey));
      return survey.gates.flatMap((use) => missingNamespaces(use, needed));
    },
  },
  {
    level: "error",
    code: "gate_no_caller",
    harm: "The gate has no verified caller, so it refuses whatever it protects.",
    fix: `Run jwt_authn before the gate, with payload_in_metadata: ${CALLER_KEY} on each provider.`,
    find: (survey) => (needsCaller(survey) ? survey.gates.flatMap(noCaller) : []),
  },
  {
    level: "error",
    code: "gate_modes",
    harm: "The gate cannot check the request or follow the reply, so a block or a removed rule may not end an open stream.",
    fix: `Set processing_mode: ${JSON.stringify(GATE_PROCESSOR.requiredModes)}.`,
    find: eachGate(({ filter }) => MODE_KEYS.flatMap((key) => wrongMode(filter, GATE_PROCESSOR, key))),
  },
  {
    level: "error",
    code: "gate_override",
    harm: "The gate answers an event stream in a mode that Envoy has not taken, so the stream breaks.",
    fix: `Set allow_mode_override: true and nothing that limits it, or remove ${DUPLEX_HEADER} from initial_metadata.`,
    find: eachGate(ignoresOverrides),
  },
  {
    level: "error",
    code: "gate_mutation_rules",
    harm: "The gate cannot turn Envoy's retries off, so a call that it let through once can run several times.",
    fix: "Set mutation_rules: { allow_envoy: true }.",
    find: eachGate(allowsRetries),
  },
  {
    level: "error",
    code: "route_skips_gate",
    harm: `Calls on this route pass the gate by. ${UNGATED}`,
    fix: "Turn the gate on wherever the label filter is on.",
    find: ungated,
  },
  {
    level: "error",
    code: "gate_without_labels",
    harm: "The gate gets no labels on this route, so it refuses every request.",
    fix: "Turn the gate off wherever the label filter is off.",
    find: ({ off }) => off.flatMap((route) => when(processorsIn(route.filters).gate, route, "the gate is on")),
  },
  {
    level: "warning",
    code: "gate_circuit_breakers",
    harm: "Each open stream holds one call to the gate. At this many, every new request fails.",
    fix: `Set max_requests, max_pending_requests and max_connections to ${OPEN_REQUESTS}.`,
    find: (survey) => clustersOf(survey, survey.gates).flatMap(fewStreams),
  },
];
