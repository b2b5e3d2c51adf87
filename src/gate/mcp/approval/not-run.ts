// Tells the few answers which prove that a server did not run an approved call. After any other, it may have.
import { errorCodeOf } from "../../../envelope/error-reply.js";
import type { McpReader, McpStep } from "../reader.js";

/**
 * A server checks these before it looks for the tool. Not so -32021, a missing capability, which the official server
 * sends after the handler has run.
 */
const REJECTIONS: ReadonlyMap<unknown, string> = new Map([
  [-32020, "header_mismatch"],
  [-32022, "unsupported_version"],
]);

export function notRun({ call, toolRule, progress, session }: McpReader): McpStep | undefined {
  if (!toolRule?.approval) return undefined;
  let status = 0;
  let mayBeAnswered = false;
  return {
    beginReply(given): undefined {
      status = given;
    },
    read({ document: { root, hasRepeatedKey, isEvent } }): undefined {
      const id = String(JSON.parse(call.labels.rpc_id ?? "null"));
      mayBeAnswered ||= hasRepeatedKey || root.objects.some((message) => String(message.get("id")?.value) === id);
      const isRejection = status === 400 && !isEvent && !hasRepeatedKey && !root.get("result");
      const proof = isRejection ? REJECTIONS.get(errorCodeOf(root)) : undefined;
      if (proof && progress.outcome === undefined) progress.proofOfNoRun = proof;
    },
    // A session that has expired. Only the whole body shows that it does not answer the call.
    async beforePassing(_, isLast) {
      if (isLast && status === 404 && session.id && !mayBeAnswered) {
        progress.proofOfNoRun = "unknown_session";
      }
    },
  };
}
