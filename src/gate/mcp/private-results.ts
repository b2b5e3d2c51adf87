// Keeps a result that only some callers may have out of shared caches. The relay rewrites its `cacheScope` as that goes
// by (see the reader's keys), so this step only has to see that the response is read.
import { mayBeCached } from "../../mcp/methods.js";
import { editingDemand } from "./demands.js";
import type { McpReader, McpStep } from "./reader.js";

export function privateResults(mcp: McpReader): McpStep | undefined {
  const isCacheable = mayBeCached(mcp.call.method);
  // Under `access`, the lists step has every response read.
  if (!mcp.makesPrivate || (mcp.filtersLists && !isCacheable)) return undefined;
  return {
    readsReply: true,
    beginReply: () => editingDemand(mcp.call),
    // Servers put `cacheScope` last.
    mayLeave: () => !isCacheable || mcp.progress.outcome !== undefined,
  };
}
