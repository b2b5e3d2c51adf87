// Rate limits that count other calls than they seem to.
import { type Descriptor, hasUncertainKey, keysOf, type Limiter, overlapsIn } from "../descriptors.js";
import type { Spot } from "../model.js";
import { type Check, suggester } from "./check.js";

const hasWildcard = ({ values }: Descriptor): boolean => values.includes("");

function written({ field }: Descriptor): string {
  const entries = field.get("entries").items.map((entry) => [entry.get("key").text, entry.get("value").text || "*"]);
  return JSON.stringify(entries.map((entry) => entry.join("=")).join(", "));
}

function allowsMore(one: Descriptor, other: Descriptor): boolean {
  const burst = ({ field }: Descriptor): number => field.get("token_bucket.max_tokens").number ?? 0;
  const rate = ({ field }: Descriptor): number =>
    (field.get("token_bucket.tokens_per_fill").number ?? 1) / (field.get("token_bucket.fill_interval").seconds ?? 1);
  return burst(one) > burst(other) || rate(one) > rate(other);
}

function eachOverlap(isWrong: (narrower: Descriptor, wider: Descriptor) => boolean): Check["find"] {
  return ({ limiters }) =>
    limiters
      .flatMap(overlapsIn)
      .filter(([narrower, wider]) => isWrong(narrower, wider))
      .map(([one, other]) => ({ where: one.field.where, setting: `${written(one)} overlaps ${written(other)}` }));
}

function unused({ descriptors, actionLists }: Limiter, suggest: ReturnType<typeof suggester>): Spot[] {
  if (actionLists.flat().some(hasUncertainKey)) return [];
  const made = new Set(actionLists.map(keysOf));
  return descriptors
    .filter(({ keys }) => !made.has(keys))
    .map(({ field, keys }) => ({ where: field.where, setting: `keys ${keys}`, suggestion: suggest(keys, made) }));
}

export const DESCRIPTOR_CHECKS: readonly Check[] = [
  {
    level: "error",
    code: "descriptors_overlap",
    harm: "A call that meets both is counted by only one, which Envoy picks at random each time it starts.",
    fix: "Give each limit a descriptor key of its own, or write them under limits in Waybill's config.",
    find: eachOverlap((narrower, wider) => hasWildcard(narrower) === hasWildcard(wider)),
  },
  {
    level: "error",
    code: "descriptor_unused",
    harm: "No list of actions makes these keys, so this limit counts nothing.",
    fix: "Write the descriptor_key of each action of one entry in rate_limits, in the same order.",
    find: ({ limiters }) => {
      const suggest = suggester();
      return limiters.flatMap((limiter) => unused(limiter, suggest));
    },
  },
  {
    level: "warning",
    code: "descriptor_lifts_limit",
    harm: "Envoy counts such a call only by the descriptor that has no wildcard, so it escapes the lower limit.",
    fix: "If both should apply, give each a descriptor key of its own, or write them under limits in Waybill's config.",
    find: eachOverlap((narrower, wider) => !hasWildcard(narrower) && hasWildcard(wider) && allowsMore(narrower, wider)),
  },
];
