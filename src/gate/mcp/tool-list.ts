// Adds `approvalId` to the schema of each tool that needs one. Every other value stays as the server wrote it.
import { APPROVAL_ID } from "../../approvals/exact-json.js";
import type { Target } from "../../config/config.js";
import type { Excerpt } from "../../envelope/excerpt.js";
import { arrayText, itemsOf, membersOf, validJson, withMember } from "../../envelope/json-text.js";
import { tooLargeReply, unreadableReply } from "../refusal.js";
import type { Document } from "../reply/reading.js";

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

/** Known by its shape and not by its id, so that it is found on any stream. */
function holdsToolList(root: Excerpt): boolean {
  return root.objects.some((message) => message.get("result", "tools") !== undefined);
}

/** Undefined if `document` needs no change. */
export async function withApprovalIds(
  document: Document,
  server: Target,
  maxBytes: number,
): Promise<string | undefined> {
  if (!holdsToolList(document.root)) return undefined;
  const bytes = document.bytes();
  if (!bytes) throw tooLargeReply(maxBytes);
  const json = await validJson(bytes);
  if (json === undefined) throw unreadableReply();
  const isBatch = document.root.kind === "array";
  const edited = isBatch
    ? arrayText(itemsOf(json).map((each) => editMessage(each, server)))
    : editMessage(json, server);
  return edited === json ? undefined : edited;
}
