// Refuses a call that could run a tool without the gate knowing that it needs approval.
import { ITEM_NAME, OTHER, TARGET_NAME } from "../../../contract/names.js";
import { unlistedLabel } from "../../../routing/unlisted.js";
import type { GateCall } from "../../call.js";
import { asUnknownMethod, type Refusal, refuse, withStatus } from "../../decision.js";
import type { McpReader, McpStep } from "../reader.js";
import { isModern } from "../tool-result.js";
import { toolRefusal } from "./answers.js";

const CONFIG_IS_CHANGING = refuse(
  "unlisted",
  "The gateway's config is changing, and does not list this name now. Try again shortly.",
);
const UNKNOWN_METHOD = asUnknownMethod(
  refuse("uncheckable", "This server has approvals, so only known methods pass. Use one of those."),
);
/** Without sessions, MCP demands this status for an unknown method. */
const NOT_FOUND = withStatus(UNKNOWN_METHOD.failure, 404);
const OLD_TRANSPORT = refuse(
  "uncheckable",
  "This server has approvals, which HTTP+SSE cannot carry. Use Streamable HTTP.",
);
/** A Streamable HTTP client sends the same GET to ask for a stream, and takes a 405 for "there is none". */
const NO_STREAM: Refusal = {
  ...withStatus(OLD_TRANSPORT.failure, 405),
  headers: [["allow", "POST, DELETE"]],
  isRoutine: true,
};

/** During a reload the label stage can list a server or a tool whose rules this gate does not have. */
function isFromAnotherConfig({ config, name, target, labels: { mcp_toolname: tool = OTHER } }: GateCall): boolean {
  if (!target) return unlistedLabel(config.mcp.targets, name, TARGET_NAME) !== name;
  return !target.tool.listed.has(tool) && unlistedLabel(target.tool, tool, ITEM_NAME) !== tool;
}

export function checkable({ call, guarded, session }: McpReader): McpStep | undefined {
  if (!call.config.approvals) return undefined;
  if (!guarded) return { checkHead: () => (isFromAnotherConfig(call) ? CONFIG_IS_CHANGING : undefined) };
  const tool = call.labels.mcp_toolname;
  return {
    checkHead() {
      if (call.method === OTHER) return isModern(call) ? NOT_FOUND : UNKNOWN_METHOD;
      if (!session.isOldTransport) return undefined;
      return call.method === "stream" ? NO_STREAM : OLD_TRANSPORT;
    },
    // After the body, so that the refusal's row has the trace context in it.
    admit() {
      // Only the session's record shows that some addresses are those of HTTP+SSE.
      if (session.isOldTransport) return OLD_TRANSPORT;
      return tool === undefined || guarded.tool.listed.has(tool) ? undefined : toolRefusal(call, "unlisted");
    },
  };
}
