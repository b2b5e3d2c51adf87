// An MCP server on the official SDK, at /mcp, in both eras of the protocol.
import { createServer, type Server } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import { serve } from "./processes.js";

export async function startDeployServer(): Promise<{ server: Server; url: string }> {
  const restarts = new Map<string, number>();
  const inputSchema = z.object({ deployId: z.string() });
  const report = (deployId: string) => ({
    content: [{ type: "text" as const, text: `${deployId} is running; restarts: ${restarts.get(deployId) ?? 0}` }],
  });
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: "control-plane", version: "1.0.0" });
    mcp.registerTool("get_deploy", { description: "Shows a deploy.", inputSchema }, ({ deployId }) => report(deployId));
    mcp.registerTool("restart_deploy", { description: "Restarts a deploy.", inputSchema }, ({ deployId }) => {
      restarts.set(deployId, (restarts.get(deployId) ?? 0) + 1);
      return report(deployId);
    });
    mcp.registerPrompt("diagnose", { description: "Asks why a deploy fails." }, () => ({
      messages: [{ role: "user", content: { type: "text", text: "Why does this deploy fail?" } }],
    }));
    return mcp;
  });
  const server = createServer(toNodeHandler(handler));
  return { server, url: `${await serve(server)}/mcp` };
}
