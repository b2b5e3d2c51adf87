// The calls that some caller may make under one config, and not under another.
import type { Config, Target } from "../config/config.js";
import type { AccessRule, Conditions } from "../config/policy.js";
import { callersLeft, conditionsImply, indexByCallers, isWithin, type Who } from "./coverage.js";
import { termsOf } from "./decision.js";
import {
  type Allowance,
  allowanceOf,
  callOf,
  enforcesRules,
  type GrantedItem,
  grantAt,
  indexRules,
  isForwarded,
  itemsAt,
  listedTargets,
  namesake,
} from "./items.js";

export interface GainedItem extends GrantedItem {
  /** The conditions on which the other config lets such callers call it. */
  readonly otherConditions?: readonly Conditions[];
}

/** Its `who` has only those of the rule's callers who gain. */
export type GainedGrant = Allowance<GainedItem>;

function termsIn(rule: AccessRule, target: Target, item: GrantedItem): Conditions | undefined {
  return termsOf(grantAt(rule, target), callOf(target, item));
}

/** Whether `rule` lets its own callers make every call that `item` allows. */
function covers(rule: AccessRule, target: Target, item: GrantedItem): boolean {
  const terms = termsIn(rule, target, item);
  return terms !== undefined && conditionsImply(item.conditions, terms);
}

/** Against a config that denies nobody, only what it does not have, or refuses, is a gain. */
function beyondOpen(was: Config, grant: GainedGrant): GainedGrant[] {
  const before = namesake(was, grant.target);
  const items = grant.items.filter((item) => !before || !isForwarded(before, item));
  return items.length > 0 ? [{ ...grant, items }] : [];
}

/** `earlier` are the other config's rules at the same name, for any of the same callers. */
function beyondRules(earlier: readonly AccessRule[], grant: GainedGrant): GainedGrant[] {
  const { who, target } = grant;
  const broader = earlier.filter((rule) => isWithin(who, rule.who));
  // Most items are covered by the same few rules, so the callers that those leave are worked out once.
  const leftBy = new Map<string, Who[]>();
  const gains = new Map<string, GainedGrant & { items: GainedItem[] }>();

  for (const item of grant.items) {
    if (broader.some((rule) => covers(rule, target, item))) continue;

    const otherConditions = broader.flatMap((rule) => termsIn(rule, target, item) ?? []);
    const covering = earlier.filter((rule) => covers(rule, target, item));
    const names = covering.map(({ name }) => name).join();
    const coveredCallers = covering.map((rule) => rule.who);
    const left = leftBy.get(names) ?? callersLeft(who, coveredCallers);
    leftBy.set(names, left);
    for (const callers of left) {
      const key = JSON.stringify(callers);
      const gain = gains.get(key) ?? { ...grant, who: callers, items: [] };
      gain.items.push({ ...item, otherConditions });
      gains.set(key, gain);
    }
  }
  return [...gains.values()];
}

/** Most rules are unchanged, and are then compared with no rule but their own earlier self. */
function beyondItself(itself: AccessRule | undefined, grant: Allowance): Allowance {
  if (!itself || !isWithin(grant.who, itself.who)) return grant;
  return { ...grant, items: grant.items.filter((item) => !covers(itself, grant.target, item)) };
}

/**
 * Rules are compared as they are written, also under `mode: observe`. If `now` drops `access` or stops enforcing it,
 * all is gained: that is one loosened setting, and is not listed here.
 */
export function gainedGrants(was: Config, now: Config): GainedGrant[] {
  const earlierByName = new Map(was.access?.map((rule) => [rule.name, rule]));
  const earlierAt = indexRules(was.access ?? []);
  const rulesAt = indexRules(now.access ?? []);
  const isOpen = !enforcesRules(was) && !enforcesRules(now);

  return listedTargets(now).flatMap((target) => {
    const open = isOpen ? beyondOpen(was, { rule: undefined, who: [], target, items: itemsAt(now, target) }) : [];
    const earlierFor = indexByCallers(earlierAt(target));
    const byRules = rulesAt(target).flatMap((rule) => {
      if (!was.access) return beyondOpen(was, allowanceOf(rule, target));
      const changed = beyondItself(earlierByName.get(rule.name), allowanceOf(rule, target));
      return changed.items.length > 0 ? beyondRules(earlierFor(rule.who), changed) : [];
    });
    return [...open, ...byRules];
  });
}
