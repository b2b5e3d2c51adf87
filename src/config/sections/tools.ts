// The `tools` key of an MCP server.
import * as z from "zod";
import type { Access, ToolRule } from "../config.js";
import { freeText, hasPlaceholder } from "../free-text.js";
import { choice, flag, itemName, lifetime, section } from "../values.js";

/** `$ref` and `$filter` are real names of fields. */
const fieldName = freeText("a field name", (text) => hasPlaceholder(text.replace(/^\$(?=[a-z])/, "")));

const toolSection = section({
  access: choice("read", "write").default("write").describe("Its access label: `read` or `write`."),
  approval: section({
    role: freeText("the role that an approver needs, such as deploy-approver").describe(
      "The role that an approver needs.",
    ),
    ttl: lifetime.prefault("10m").describe("How long an approval can be used, from when it is given."),
  })
    .optional()
    .describe("Makes each call need a person's approval."),
  forwardId: flag.default(false).describe("Whether the server gets the argument `approvalId`."),
  audit: z
    .array(fieldName, "write a list of field names")
    .default([])
    .describe("The fields of its arguments and result that the trail records."),
}).refine(
  ({ access, approval }) => !(approval && access === "read"),
  "a tool that needs approval is write; remove access",
);

const tool = z.union([z.string().pipe(choice("read", "write")), toolSection], "write read, write or a mapping");

export const toolsSetting = z.union(
  [z.record(itemName, tool), z.array(itemName)],
  "write a mapping of tool names to read or write",
);

type ToolsSetting = z.output<typeof toolsSetting>;

export function resolveToolAccess(tools: ToolsSetting): Map<string, Access> {
  if (Array.isArray(tools)) return new Map(tools.map((name) => [name, "write"]));
  return new Map(Object.entries(tools).map(([name, tool]) => [name, typeof tool === "string" ? tool : tool.access]));
}

/** Only a tool that is written as a mapping has a rule. */
export function resolveToolRules(tools: ToolsSetting): Map<string, ToolRule> {
  const rules = new Map<string, ToolRule>();
  for (const [name, tool] of Object.entries(tools)) {
    if (typeof tool === "string") continue;
    const { approval, forwardId, audit } = tool;
    rules.set(name, { approval: approval && { role: approval.role, ttlMs: approval.ttl, forwardId }, audit });
  }
  return rules;
}
