// The official Python SDK files the events of all sessions together, by request id, and replays all of one id to whoever
// resumes. So its server gets each request under an alias that no other session has, and only such a call is resumed.
import { CANCELLED, withAlias } from "../../mcp/alias.js";
import { editingDemand } from "./demands.js";
import type { McpReader, McpStep } from "./reader.js";

export function aliases(mcp: McpReader): McpStep | undefined {
  const { call, session, progress } = mcp;
  const isRequest = call.labels.rpc_id !== undefined && call.method !== "response";
  const namesRequest = isRequest || call.method === CANCELLED;
  if (session.id === undefined || !(namesRequest || mcp.isResuming)) return undefined;
  return {
    get readsBody() {
      return namesRequest && session.aliasPrefix !== undefined;
    },
    async rewrite(body) {
      const prefix = session.aliasPrefix;
      if (prefix === undefined || !namesRequest) return undefined;
      const aliased = await withAlias(body, call.method, prefix);
      if (aliased) progress.isAliased = call.method !== CANCELLED;
      return aliased;
    },
    beginReply: () => (progress.isAliased ? editingDemand(call, 0) : undefined),
    // A client would not know the answer by its alias.
    mayLeave: () => !progress.isAliased || progress.outcome !== undefined,
  };
}
