// `access` as the policies of Envoy's RBAC filter. `access/decision.ts` is the same in code.
import type { Config } from "../../config/config.js";
import type { AccessRule, Grant } from "../../config/policy.js";
import { NAME_LABELS } from "../../contract/labels.js";
import { METADATA_NAMESPACE, RULE_NOTE } from "../../contract/metadata.js";
import { PROTOCOLS, type Protocol } from "../../contract/names.js";
import type { LogFields, Principal, RbacPolicy } from "../envoy-api.js";
import {
  anyPrincipal,
  claimMatcher,
  labelled,
  labelMatcher,
  METHOD_LABELS,
  matching,
  publicCallMatcher,
} from "../matchers.js";
import type { Message } from "../message.js";
import type { CallPicker, Policies } from "../placement/placement.js";
import type { Platform } from "../platform.js";
import type { Filter } from "./filter.js";

/** Keeps this filter's statistics and metadata apart from those of other RBAC filters. */
const STAT_PREFIX = "waybill_access_";
const RBAC_NAMESPACE = "envoy.filters.http.rbac";

/**
 * Begins the name of each policy that is not a rule's outright grant. Envoy tries policies in the order of their names,
 * and this character follows all that a rule's name can begin with. The log leaves such a name out.
 */
const NOT_OUTRIGHT = "~";

/** Envoy would try permissions first. As principals, the caller's claims come before a list of names that may be long. */
function policyFor(conditions: readonly Principal[]): RbacPolicy {
  return { permissions: [{ any: true }], principals: [{ and_ids: { ids: conditions } }] };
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
function policiesOf(rules: readonly AccessRule[], callerKey: string, pick: CallPicker): Policies {
  const policies: Record<string, RbacPolicy> = {};
  for (const rule of rules) {
    for (const isOutright of [true, false]) {
      const calls = pick(rule.grants, (grant, protocol) => callsIn(grant, protocol, isOutright));
      if (calls.length === 0) continue;
      const who = rule.who.map((claim) => matching(claimMatcher(callerKey, claim)));
      policies[isOutright ? rule.name : `${NOT_OUTRIGHT}${rule.name}`] = policyFor([...who, anyPrincipal(calls)]);
    }
  }
  return policies;
}

/** A request with no label, such as on a recipe's route, and a public call. */
function needingNoGrant(): Policies {
  const names = PROTOCOLS.map((protocol) => matching(labelMatcher(NAME_LABELS[protocol], { present_match: true })));
  const publicCalls = PROTOCOLS.map((protocol) => matching(publicCallMatcher(protocol)));
  return {
    [`${NOT_OUTRIGHT}needs-no-grant`]: policyFor([anyPrincipal([{ not_id: anyPrincipal(names) }, ...publicCalls])]),
  };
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

export function accessFilter({ auth, access }: Config, { callerKey, placement }: Platform): Filter | undefined {
  if (!auth || !access) return undefined;
  const filter = placement.allowCalls({
    granted: (pick) => policiesOf(access, callerKey, pick),
    needingNoGrant: needingNoGrant(),
    allowing: (policies) => allowing(policies, auth.observe),
  });
  return { ...filter, logFields: logFieldsFor(auth.observe) };
}
