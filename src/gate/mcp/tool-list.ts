import { APPROVAL_ID } from "../../approvals/exact-json.js";
import type { Target } from "../../config/config.js";
import { at, isObject } from "../../envelope/parsed.js";

/** Adds `approvalId` to the schema of each tool that needs one. Undefined if `reply` lists no such tool. */
export function withApprovalIds(reply: unknown, { name, toolRules }: Target): string | undefined {
  const tools = at(reply, "result", "tools");
  const schemas = (Array.isArray(tools) ? tools : [])
    .filter((tool) => toolRules.get(at(tool, "name") as string)?.approval)
    .map((tool) => at(tool, "inputSchema"))
    .filter(isObject);
  const description =
    `A person must approve each call. Get this id from the request_approval tool of the approvals server, with server "${name}" ` +
    "and exactly the other arguments.";
  // Not required: a call without it is told how to get one, where a client's own check would only fail.
  for (const schema of schemas)
    schema.properties = { ...Object(schema.properties), [APPROVAL_ID]: { type: "string", description } };
  return schemas.length > 0 ? JSON.stringify(reply) : undefined;
}
