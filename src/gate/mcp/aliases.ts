// The official Python SDK files the events of all sessions together, by request id, and replays all of one id to whoever
// resumes. So its server gets each request under an alias that no other session has, and only such a call is resumed.
import { aliasOf, CANCELLED, withAlias } from "../../mcp/alias.js";
import type { Change } from "../decision.js";
import { holdingLimit } from "../room.js";
import type { McpReader, McpStep } from "./reader.js";

/** For a step that builds the call's body anew: the id to give it, as JSON text. */
export function idForServer({ call, session, progress }: McpReader): string {
  const id = String(call.labels.rpc_id);
  progress.isAliased = session.aliasPrefix !== undefined;
  return session.aliasPrefix === undefined ? id : aliasOf(session.aliasPrefix, id);
}

export function aliases(mcp: McpReader): McpStep | undefined {
  const { call, session, progress } = mcp;
  const isRequest = call.labels.rpc_id !== undefined && call.method !== "response";
  const namesRequest = isRequest || call.method === CANCELLED;
  if (session.id === undefined || !(namesRequest || mcp.isResuming)) return undefined;
  return {
    get readsBody() {
      return namesRequest && session.aliasPrefix !== undefined;
    },
    async admit({ body }): Promise<Change | undefined> {
      const prefix = session.aliasPrefix;
      if (prefix === undefined || !namesRequest || progress.isAliased) return undefined;
      const aliased = await withAlias(body, call.method, prefix);
      if (!aliased) return undefined;
      progress.isAliased = call.method !== CANCELLED;
      return { kind: "change", body: aliased };
    },
    beginReply: () =>
      progress.isAliased ? { holdBytes: 0, maxBytes: holdingLimit(call.config), text: "pass", edits: true } : undefined,
    // A client would not know the answer by its alias.
    mayLeave: () => !progress.isAliased || progress.outcome !== undefined,
  };
}
