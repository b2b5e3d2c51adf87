// What a retry of an approved call will get.
import type { Excerpt } from "../../envelope/excerpt.js";
import { itemsOf, membersOf, validJson } from "../../envelope/json-text.js";
import type { Document } from "../reply/reading.js";

export const MAX_STORED_REPLY = 1024 * 1024;

/** The call has run, and a retry must not be told that it may not have. */
function standIn(outcome: string): string {
  const text =
    `approval_result_not_stored: The call has run, and ended as "${outcome}". Its result was sent to the first ` +
    `caller, and is not valid JSON of at most ${MAX_STORED_REPLY} bytes, so it was not stored. Do not repeat the call.`;
  return JSON.stringify({ result: { isError: true, content: [{ type: "text", text }] } });
}

/** `message` is the reply within `document`, which may be a batch. */
export async function replyToStore(document: Document, message: Excerpt, outcome: string): Promise<string> {
  const bytes = document.bytes();
  const json = bytes && bytes.length <= MAX_STORED_REPLY ? await validJson(bytes) : undefined;
  if (json === undefined) return standIn(outcome);
  if (message === document.root) return json;
  const isReply = (item: string): boolean => {
    const members = membersOf(item);
    return !members.has("method") && members.get("id") === message.get("id")?.json;
  };
  return itemsOf(json).find(isReply) ?? standIn(outcome);
}
