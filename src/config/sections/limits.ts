// The `limits` key.
import * as z from "zod";
import { formatAddress } from "../../base/address.js";
import type { Limit } from "../policy.js";
import { address, choice, itemName, methodName, parsed, section, targetName } from "../values.js";

const UNITS = ["s", "min", "h", "d"] as const;

const rate = parsed(
  "write a number of calls from 1 to 999999999 and a unit (s, min, h or d), such as 600/min",
  (text) => {
    const [, calls, written] = /^([1-9]\d{0,8}) ?\/ ?(\w+)$/.exec(text) ?? [];
    const unit = UNITS.find((each) => each === written);
    return unit && { calls: Number(calls), unit };
  },
);

const limitKeys = {
  tool: itemName.optional().describe("Only calls of this tool."),
  method: methodName.optional().describe("Only calls of this method."),
  per: choice("caller", "all").default("all").describe("`caller` gives each caller its own count, and needs `auth`."),
  rate: rate.describe("Calls per `s`, `min`, `h` or `d`, such as `600/min`."),
};

type Picking = Partial<Record<"tool" | "method" | "per", string>>;

function checked<Schema extends z.ZodType<Picking>>(limit: Schema): Schema {
  return limit
    .refine(({ tool, method }) => !(tool && method), "a tool's method is always tools/call; remove method")
    .refine(
      ({ method, per }) => !(method === "GetAgentCard" && per === "caller"),
      "a public card needs no token, so it has no caller; write per: all",
    );
}

const limitSection = checked(
  section({
    mcp: targetName.optional().describe("Only calls to this server."),
    a2a: targetName.optional().describe("Only calls to this agent."),
    ...limitKeys,
  })
    .refine(({ mcp, a2a }) => !(mcp && a2a), "a limit is for a server or an agent; write two limits")
    .refine(({ tool, a2a }) => !(tool && a2a), "an agent has no tools; write method"),
);

/** Each rate can add a filter that every request passes. */
export const MOST_OWN_LIMITS = 8;

function ownList<Schema extends z.ZodType<Picking>>(limit: Schema) {
  return z
    .array(checked(limit), "write a list of limits")
    .max(MOST_OWN_LIMITS, `write at most ${MOST_OWN_LIMITS} limits`)
    .default([])
    .describe("Rate limits for this name alone.");
}

const { tool: _, ...agentLimitKeys } = limitKeys;
/** In a team's entry. */
export const ownLimits = { mcp: ownList(section(limitKeys)), a2a: ownList(section(agentLimitKeys)) };

export const limitsSetting = z.array(limitSection, "write a list of limits, such as [{ per: caller, rate: 600/min }]");

export const rateLimitServiceSetting = address.refine(
  (value) => "host" in value && URL.canParse(`http://${formatAddress(value)}`),
  "write the service's gRPC address as HOST:PORT, such as ratelimit:8081",
);

function targetOf({ mcp, a2a }: z.output<typeof limitSection>): Limit["target"] {
  if (mcp !== undefined) return { protocol: "mcp", name: mcp };
  return a2a === undefined ? undefined : { protocol: "a2a", name: a2a };
}

export function resolveLimits(settings: z.output<typeof limitsSetting>): Limit[] {
  return settings.map((limit) => ({
    target: targetOf(limit),
    tool: limit.tool,
    method: limit.method,
    per: limit.per,
    calls: limit.rate.calls,
    unit: limit.rate.unit,
  }));
}
