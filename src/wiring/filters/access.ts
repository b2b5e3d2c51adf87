// `access` as Envoy's RBAC filter. Each route holds only the rules that grant something at its own agent or server,
// so the work for one request does not grow with the rest of the config. Where a control plane writes the
// routes, the filter holds every rule and goes by the name's label. `access/decision.ts` is the same in code.
import type { Config, Target } from "../../config/config.js";
import type { AccessRule, Grant } from "../../config/policy.js";
import { ACCESS_FILTER } from "../../contract/filters.js";
import { type Label, NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE, RULE_NOTE } from "../../contract/metadata.js";
import { PROTOCOLS, type Protocol } from "../../contract/names.js";
import { type LogFields, type MetadataMatcher, type Principal, type RbacPolicy, typed } from "../envoy-api.js";
import { anyValue, claimMatcher, labelMatcher, METHOD_LABELS, publicCallMatcher } from "../matchers.js";
import { commented, type Message } from "../message.js";
import type { Filter, Platform } from "./filter.js";

type Policies = Readonly<Record<string, RbacPolicy>>;

/** Keeps this filter's statistics and metadata apart from those of other RBAC filters. */
const STAT_PREFIX = "waybill_access_";
const RBAC_NAMESPACE = "envoy.filters.http.rbac";

/**
 * Begins the name of each policy that is not a rule's outright grant. Envoy tries policies in the order of their names,
 * and this character follows all that a rule's name can begin with. The log leaves such a name out.
 */
const NOT_OUTRIGHT = "~";

const FILTER = "extensions.filters.http.rbac.v3.RBAC";
const PER_ROUTE = "extensions.filters.http.rbac.v3.RBACPerRoute";
const NO_RULES = typed(PER_ROUTE, {});

const matching = (metadata_matcher: MetadataMatcher): Principal => ({ sourced_metadata: { metadata_matcher } });
const anyOf = (ids: readonly Principal[]): Principal => ({ or_ids: { ids } });

/** Envoy would try permissions first. As principals, the caller's claims come before a list of names that may be long. */
function policyFor(conditions: readonly Principal[]): RbacPolicy {
  return { permissions: [{ any: true }], principals: [{ and_ids: { ids: conditions } }] };
}

function labelled(label: Label, names: Iterable<string>): Principal[] {
  const values = [...names];
  return values.length > 0 ? [matching(labelMatcher(label, anyValue(values)))] : [];
}

/** Tools go by name and never by the `access` label, which a Waybill with another config could set otherwise. */
function callsIn(grant: Grant, protocol: Protocol, isOutright: boolean): Principal[] {
  const tools = [...grant.tools].filter(([, conditions]) => (conditions.size === 0) === isOutright);
  const byTool = labelled(
    "mcp_toolname",
    tools.map(([name]) => name),
  );
  if (!isOutright) return byTool;
  return [...byTool, ...labelled("mcp_promptname", grant.prompts), ...labelled(METHOD_LABELS[protocol], grant.methods)];
}

/** Each rule gives a policy for what it grants outright, and one for the tools whose arguments the gate judges. */
function policiesOf(
  rules: readonly AccessRule[],
  callerKey: string,
  callsOf: (rule: AccessRule, isOutright: boolean) => Principal[],
): Policies {
  const policies: Record<string, RbacPolicy> = {};
  for (const rule of rules) {
    for (const isOutright of [true, false]) {
      const calls = callsOf(rule, isOutright);
      if (calls.length === 0) continue;
      const who = rule.who.map((claim) => matching(claimMatcher(callerKey, claim)));
      policies[isOutright ? rule.name : `${NOT_OUTRIGHT}${rule.name}`] = policyFor([...who, anyOf(calls)]);
    }
  }
  return policies;
}

function policiesAt({ protocol, name }: Target, rules: readonly AccessRule[], callerKey: string): Policies {
  return policiesOf(rules, callerKey, ({ grants }, isOutright) => {
    const grant = grants[protocol].get(name);
    return grant ? callsIn(grant, protocol, isOutright) : [];
  });
}

function policiesByLabel(rules: readonly AccessRule[], callerKey: string): Policies {
  return policiesOf(rules, callerKey, ({ grants }, isOutright) =>
    PROTOCOLS.flatMap((protocol) =>
      [...grants[protocol]].flatMap(([name, grant]) => {
        const calls = callsIn(grant, protocol, isOutright);
        return calls.length > 0 ? { and_ids: { ids: [...labelled(NAME_LABELS[protocol], [name]), anyOf(calls)] } } : [];
      }),
    ),
  );
}

/** For a route with no rules of its own, such as a recipe's. It may carry anything but a call that needs a grant. */
function defaultPolicies(): Policies {
  const names = PROTOCOLS.map((protocol) => matching(labelMatcher(NAME_LABELS[protocol], { present_match: true })));
  const publicCalls = PROTOCOLS.map((protocol) => matching(publicCallMatcher(protocol)));
  return { [`${NOT_OUTRIGHT}needs-no-grant`]: policyFor([anyOf([{ not_id: anyOf(names) }, ...publicCalls])]) };
}

/** Envoy only records what shadow rules decide. With no policy, every request is denied. */
function allowing(policies: Policies, observe: boolean): Message {
  const rules = { action: "ALLOW", policies };
  return observe
    ? { shadow_rules_stat_prefix: STAT_PREFIX, shadow_rules: rules }
    : { rules_stat_prefix: STAT_PREFIX, rules };
}

/** A log field that holds Waybill's note if there is one, or else `value` if `condition` holds. Both are CEL. */
function noteOrElse(note: string, condition: string, value: string): string {
  const notes = `metadata.filter_metadata['${METADATA_NAMESPACE}']`;
  // Reading a note that is missing is an error, for which Envoy leaves the field out.
  return `%CEL(!('${note}' in ${notes}) && ${condition} ? ${value} : ${notes}['${note}'])%`;
}

const RECORDS = `metadata.filter_metadata['${RBAC_NAMESPACE}']`;
const ENFORCED_POLICY = `${STAT_PREFIX}enforced_effective_policy_id`;
const SHADOW_POLICY = `${STAT_PREFIX}shadow_effective_policy_id`;
const WOULD_REFUSE = noteOrElse(
  "would_refuse",
  `${RECORDS}['${STAT_PREFIX}shadow_engine_result'] == 'denied'`,
  "'access_denied'",
);

/** `key` is CEL for the key under which the filter records the policy that decided. */
function ruleField(key: string): string {
  const policy = `${RECORDS}[${key}]`;
  return noteOrElse(RULE_NOTE, `!${policy}.startsWith('${NOT_OUTRIGHT}')`, policy);
}

function logFieldsFor(observe: boolean): LogFields {
  if (!observe) return { rule: ruleField(`'${ENFORCED_POLICY}'`) };
  return { rule: ruleField(`'${SHADOW_POLICY}'`), would_refuse: WOULD_REFUSE };
}

export const LOG_FIELDS_FOR_ANY_MODE: LogFields = {
  rule: ruleField(`'${SHADOW_POLICY}' in ${RECORDS} ? '${SHADOW_POLICY}' : '${ENFORCED_POLICY}'`),
  would_refuse: WOULD_REFUSE,
};

export function accessFilter({ auth, access }: Config, { callerKey, sharesListener }: Platform): Filter | undefined {
  if (!auth || !access) return undefined;
  const { observe } = auth;
  if (sharesListener) {
    const policies = { ...policiesByLabel(access, callerKey), ...defaultPolicies() };
    const http = { name: ACCESS_FILTER, typed_config: typed(FILTER, allowing(policies, observe)) };
    return { http, logFields: logFieldsFor(observe) };
  }
  return {
    http: commented(
      "Runs each route's access rules. On a route that has none, it denies calls to agents and servers.",
      {
        name: ACCESS_FILTER,
        typed_config: typed(FILTER, allowing(defaultPolicies(), observe)),
      },
    ),
    onRoute({ guard, owner, part, publicCallsOf, outOfScope }) {
      // A protocol's prefix can cover the catalog or the approvers' site, which then have labels but need no grant.
      if (!guard) return part && !publicCallsOf && !outOfScope ? NO_RULES : undefined;
      return typed(PER_ROUTE, { rbac: allowing(owner ? policiesAt(owner, access, callerKey) : {}, observe) });
    },
    logFields: logFieldsFor(observe),
  };
}
