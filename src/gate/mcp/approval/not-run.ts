// Tells the few answers which prove that a server did not run an approved call. After any other, it may have.
// A server can be wrong about that, so an approval is given back only once.
import { errorCodeOf } from "../../../envelope/error-reply.js";
import type { Excerpt } from "../../../envelope/excerpt.js";
import { echoesId } from "../../../mcp/rpc-id.js";
import type { McpReader, McpStep } from "../reader.js";

/**
 * A server checks these before it looks for the tool. Not so -32021, a missing capability, which the official server
 * sends after the handler has run.
 */
const REJECTIONS: ReadonlyMap<unknown, string> = new Map([
  [-32020, "header_mismatch"],
  [-32022, "unsupported_version"],
]);

/** What the official servers put in the place of an id that they have not read. */
const NO_IDS: readonly unknown[] = [null, "", "server-error"];

/** A server may garble a call's id past knowing, so any other than those counts as the call's. */
function mayAnswer(message: Excerpt, rpcId = "null"): boolean {
  const id = message.get("id");
  return id !== undefined && (!NO_IDS.includes(id.value) || echoesId(id, rpcId));
}

export function notRun({ call, toolRule, progress, session }: McpReader): McpStep | undefined {
  if (!toolRule?.approval) return undefined;
  let status = 0;
  let mayBeAnswered = false;
  function prove(proof: string): void {
    if (progress.mayGiveBack && progress.outcome === undefined) progress.proofOfNoRun = proof;
  }
  return {
    beginReply(given): undefined {
      status = given;
    },
    read({ document: { root, hasRepeatedKey, isEvent } }): undefined {
      mayBeAnswered ||= hasRepeatedKey || root.objects.some((message) => mayAnswer(message, call.labels.rpc_id));
      const isRejection = status === 400 && !isEvent && !hasRepeatedKey && !root.get("result");
      const proof = isRejection ? REJECTIONS.get(errorCodeOf(root)) : undefined;
      if (proof) prove(proof);
    },
    // An error with the call's own id may be the tool's.
    async beforePassing() {
      if (session.isUnknownToServer && !mayBeAnswered) prove("unknown_session");
    },
  };
}
