// The tools through which an agent asks. None of them can decide.
import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import { APPROVALS_SERVER } from "../contract/names.js";
import { key } from "../envelope/keys.js";
import { scan } from "../envelope/scan.js";
import { finish } from "../envelope/sliced.js";
import type { ApprovalError } from "./approval.js";
import type { Ledger } from "./ledger.js";
import { approvalRequest, invalid, readRequest } from "./request.js";
import type { Approval } from "./view.js";

const ARGUMENTS = key("", key("params", key("arguments")));

const ASK =
  "Asks a person to approve one exact tool call. Pass the result's url on to them. When get_approval says approved, " +
  "call the tool with exactly these arguments plus approvalId. An approval works once.";

/** The SDK hands over parsed arguments, in which a repeated key no longer shows. */
function argumentsIn(body: Uint8Array): string {
  const params = finish(scan(body, ARGUMENTS)).root.get("params");
  const values = params?.get("arguments");
  if (!values || values.ambiguous || params?.ambiguous) throw invalid('Send one call, with "arguments" once.');
  return values.json();
}

export function answerMcp(
  request: Request,
  body: Uint8Array,
  ledger: Ledger,
  explain: (error: unknown) => ApprovalError,
): Promise<Response> {
  const answer = async (work: () => Promise<Approval>): Promise<CallToolResult> => {
    try {
      await ledger.refuseIfBlocked();
      const approval = await work();
      return { content: [{ type: "text", text: JSON.stringify(approval) }], structuredContent: { ...approval } };
    } catch (error) {
      const { reason, message } = explain(error);
      return { isError: true, content: [{ type: "text", text: `${reason}: ${message}` }] };
    }
  };
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: APPROVALS_SERVER, version: "1.0.0" });
    server.registerTool("request_approval", { description: ASK, inputSchema: approvalRequest }, () =>
      answer(async () => (await ledger.ask(readRequest(argumentsIn(body)))).approval),
    );
    server.registerTool(
      "get_approval",
      {
        description: "Shows an approval, its status, and other live requests for the same call.",
        inputSchema: z.object({ approvalId: z.string() }),
      },
      ({ approvalId }) => answer(() => ledger.get(approvalId)),
    );
    return server;
  });
  return handler.fetch(request);
}
