// All that the rest of the gate knows of MCP's tasks. `../steps.ts` gives each step its place.
import type { McpReader, McpStep } from "../reader.js";
import { CallerTasks } from "./caller-tasks.js";
import { TaskReplies } from "./replies.js";
import { TaskRequests } from "./requests.js";

export function taskSteps(mcp: McpReader): Readonly<Partial<Record<"requests" | "replies", McpStep | undefined>>> {
  const { call, session } = mcp;
  // With neither, any caller may reach any task.
  if (!call.services.store && !call.config.access) return {};
  const tasks = new CallerTasks(mcp);
  // A caller with no identity has no records, and its replies are read only where a list can be expected.
  const mayList = call.method === "tasks/list" || session.mayOpenOldTransport || mcp.isResuming;
  const readsReply = tasks.isRecorded || mcp.filtersLists || (call.services.store !== undefined && mayList);
  return { requests: new TaskRequests(mcp, tasks), replies: readsReply ? new TaskReplies(mcp, tasks) : undefined };
}
