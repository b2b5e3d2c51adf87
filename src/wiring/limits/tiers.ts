// Envoy stops at the first bucket that is empty, and never gives back what it took from earlier ones. So order matters.
import type { Limit } from "../../config/policy.js";

export const UNIT_SECONDS: Readonly<Record<Limit["unit"], number>> = { s: 1, min: 60, h: 3600, d: 86_400 };

export type Rate = Pick<Limit, "per" | "calls" | "unit">;

/** Limits that one filter counts. They have one rate, so that the filter's refusal can state it. */
export interface Tier extends Rate {
  /** Such as `caller.tool.3-per-h`. */
  readonly name: string;
  readonly limits: readonly Limit[];
}

export const PERS = ["caller", "all"] as const;
/** From the fewest calls to the most. */
const REACHES = ["tool", "method", "name", "gateway"] as const;

function reachOf({ target, tool, method }: Limit): (typeof REACHES)[number] {
  if (tool !== undefined) return "tool";
  if (method !== undefined) return "method";
  return target ? "name" : "gateway";
}

/**
 * Names a limit's count, such as `mcp=files,tool=write_file,per=caller,unit=h`. It leaves out the limit's place in the
 * list and its number of calls, so that Envoy and the rate-limit service still agree after either is changed.
 */
export function limitId({ target, tool, method, per, unit }: Limit): string {
  // Newer Envoys read a percent sign here as the start of a format.
  const parts = { [target?.protocol ?? "name"]: target?.name, tool: tool?.replaceAll("%", "~"), method, per, unit };
  return Object.entries(parts)
    .flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${value}`]))
    .join(",");
}

/**
 * Per caller first, so that a caller's refused calls cannot drain a shared limit. Then the narrower, so that one busy
 * tool cannot starve the others. Then the shorter unit, so that a refused burst does not use up the day's calls.
 */
function inOrder(one: Limit, other: Limit): number {
  return (
    PERS.indexOf(one.per) - PERS.indexOf(other.per) ||
    REACHES.indexOf(reachOf(one)) - REACHES.indexOf(reachOf(other)) ||
    UNIT_SECONDS[one.unit] - UNIT_SECONDS[other.unit] ||
    one.calls - other.calls
  );
}

/** In the order in which they are counted. Of limits that differ only in their number, the lowest decides alone. */
export function tiersOf(limits: readonly Limit[]): Tier[] {
  const tiers = new Map<string, Tier & { limits: Limit[] }>();
  const seen = new Set<string>();
  for (const limit of limits.toSorted(inOrder)) {
    if (seen.has(limitId(limit))) continue;
    seen.add(limitId(limit));
    const { per, calls, unit } = limit;
    const name = `${per}.${reachOf(limit)}.${calls}-per-${unit}`;
    const tier = tiers.get(name) ?? { name, per, calls, unit, limits: [] };
    tier.limits.push(limit);
    tiers.set(name, tier);
  }
  return [...tiers.values()];
}
