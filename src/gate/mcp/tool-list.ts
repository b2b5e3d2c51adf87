// Adds `approvalId` to the schema of each tool that needs one. Every other value stays as the server wrote it.
import { APPROVAL_ID } from "../../approvals/exact-json.js";
import type { Target } from "../../config/config.js";
import { arrayText, itemsOf, membersOf, withMember } from "../../envelope/json-text.js";
import { type Edit, type Refusal, tooLargeReply, UNREADABLE_REPLY } from "../decision.js";
import type { Document } from "../reply/judge.js";
import { resultDemand } from "./pending-call.js";
import type { McpReader, McpStep } from "./reader.js";

function withApprovalId(tool: string, server: Target): string {
  const name = JSON.parse(membersOf(tool).get("name") ?? "null");
  if (!server.toolRules.get(name)?.approval) return tool;
  const description =
    "A person must approve each call. Get this id from the request_approval tool of the approvals server, with " +
    `server "${server.name}" and exactly the other arguments.`;
  // Not required: a call without it is told how to get one, where a client's own check would only fail.
  const property = JSON.stringify({ type: "string", description });
  return withMember(tool, ["inputSchema", "properties", APPROVAL_ID], property);
}

function editMessage(message: string, server: Target): string {
  const tools = membersOf(membersOf(message).get("result") ?? "").get("tools");
  const listed = itemsOf(tools ?? "");
  const edited = listed.map((tool) => withApprovalId(tool, server));
  const isSame = edited.every((tool, index) => tool === listed[index]);
  return isSame ? message : withMember(message, ["result", "tools"], arrayText(edited));
}

async function editDocument(document: Document, server: Target, maxBytes: number): Promise<Refusal | Edit | undefined> {
  // A list is known by its shape and not by its id, so that it is found on any stream.
  if (!document.root.objects.some((message) => message.get("result", "tools"))) return undefined;
  if (document.heldBytes === undefined) return tooLargeReply(maxBytes);
  const json = await document.json();
  if (json === undefined) return UNREADABLE_REPLY;
  const edit = (message: string): string => editMessage(message, server);
  const edited = document.root.kind === "array" ? arrayText(itemsOf(json).map(edit)) : edit(json);
  return edited === json ? undefined : { kind: "edit", json: edited };
}

/** A list comes in the response to `tools/list`, or on a GET that resumes it. */
export function toolList(mcp: McpReader): McpStep | undefined {
  const { call, guarded } = mcp;
  if (!guarded || (call.method !== "tools/list" && call.method !== "stream")) return undefined;
  const { maxBodyBytes } = call.config;
  const isListing = (): boolean => mcp.progress.pending?.method === "tools/list";
  return {
    readsReply: true,
    beginReply: (status) => ({ ...resultDemand(status, maxBodyBytes, maxBodyBytes), edits: true }),
    // On a stream whose call is not known, only the server's own messages are sure to be no list.
    mayPassEarly: ({ document }) => (mcp.progress.pending ? !isListing() : document.root.get("method") !== undefined),
    read: ({ document }) => editDocument(document, guarded, maxBodyBytes),
    mayLeave: () => !isListing() || mcp.progress.outcome !== undefined,
  };
}
