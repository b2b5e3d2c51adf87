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

const limitSection = section({
  mcp: targetName.optional().describe("Only calls to this server."),
  a2a: targetName.optional().describe("Only calls to this agent."),
  tool: itemName.optional().describe("Only calls of this tool."),
  method: methodName.optional().describe("Only calls of this method."),
  per: choice("caller", "all").default("all").describe("Whether each caller has a count of its own."),
  rate: rate.describe("Such as 600/min."),
})
  .refine(({ mcp, a2a }) => !(mcp && a2a), "a limit is for a server or an agent; write two limits")
  .refine(({ tool, method }) => !(tool && method), "a tool's method is always tools/call; remove method")
  .refine(({ tool, a2a }) => !(tool && a2a), "an agent has no tools; write method")
  .refine(
    ({ method, per }) => !(method === "GetAgentCard" && per === "caller"),
    "a public card needs no token, so it has no caller; write per: all",
  );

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
