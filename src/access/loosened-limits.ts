// The rate limits of one config that another does not keep.
import { groupBy } from "../base/group.js";
import type { Config } from "../config/config.js";
import type { Limit } from "../config/policy.js";
import { enforcesRules, isForwarded, namesake } from "./items.js";
import { type Loosening, loosenings, type Safeguard } from "./safeguards.js";

const SECONDS: Readonly<Record<Limit["unit"], number>> = { s: 1, min: 60, h: 3600, d: 86_400 };

const SHARED_COUNTS: readonly Safeguard<Config>[] = [
  [
    "rateLimitService",
    "each Envoy would count calls for itself",
    (was, now) => was.limits.length > 0 && was.rateLimitService !== undefined && now.rateLimitService === undefined,
    "all Envoys would share their counts",
  ],
];

/** Whether `limit` counts every call that `old` does, and lets no more through, either at once or over time. */
function keeps(limit: Limit, old: Limit): boolean {
  const oldMethod = old.tool === undefined ? old.method : "tools/call";
  return (
    (limit.tool === undefined || limit.tool === old.tool) &&
    (limit.method === undefined || limit.method === oldMethod) &&
    (limit.per === "all" || old.per === "caller") &&
    limit.calls <= old.calls &&
    limit.calls * SECONDS[old.unit] <= old.calls * SECONDS[limit.unit]
  );
}

/** A limit has to leave the config with the name or the tool that it is for. */
function isStillNeeded({ target, tool }: Limit, now: Config): boolean {
  if (!target) return true;
  const listed = namesake(now, target);
  if (!listed) return false;
  if (tool === undefined || listed.tool.listed.has(tool)) return true;
  return !enforcesRules(now) && isForwarded(listed, { kind: "tool", name: tool });
}

function inWords({ target, tool, method, per, calls, unit }: Limit): string {
  const subject = [target?.name, tool ?? method].filter(Boolean).join("/") || "all calls";
  return `${calls}/${unit}${per === "caller" ? " per caller" : ""} on ${subject}`;
}

const placeOf = ({ target }: Limit): string => (target ? `${target.protocol} ${target.name}` : "");

export function loosenedLimits(was: Config, now: Config): Loosening[] {
  const byPlace = groupBy(now.limits, (limit) => [placeOf(limit)]);
  const isKept = (old: Limit): boolean =>
    ["", placeOf(old)].some((place) => byPlace.get(place)?.some((limit) => keeps(limit, old)));
  const dropped = was.limits.filter((old) => isStillNeeded(old, now) && !isKept(old)).map(inWords);
  return [
    ...dropped.map((limit) => ({
      key: "limits",
      effect: `the limit of ${limit} would be dropped or loosened`,
      opposite: `a limit of ${limit} would apply`,
    })),
    ...loosenings(SHARED_COUNTS, [], was, now),
  ];
}
