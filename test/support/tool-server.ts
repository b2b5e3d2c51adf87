// An MCP server that lists whatever a test gives it, two tools to a page, including what no SDK would let through.
import { startPuppet } from "./gate.js";

export const tool = (name, more = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: "object" },
  ...more,
});
export const READ_ONLY = { annotations: { readOnlyHint: true } };

/** `tools` may be changed. An item that is a string is sent as the JSON that it is. */
export async function startToolServer(tools: unknown[] = []) {
  const server = Object.assign(await startPuppet(), { tools, asEvents: false, cursorAfter: (start) => start + 2 });

  function page(start: number): string {
    const items = server.tools
      .slice(start, start + 2)
      .map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
    const next = start + 2 < server.tools.length ? `,"nextCursor":"${server.cursorAfter(start)}"` : "";
    return `{"tools":[${items}]${next}}`;
  }
  const RESULTS = {
    initialize: () =>
      JSON.stringify({
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "tools", version: "1" },
      }),
    "tools/list": (params) => page(Number(params?.cursor ?? 0)),
    "tools/call": (params) => JSON.stringify({ content: [], isError: params.arguments.fail === true }),
  };

  server.answer = ({ body }, response) => {
    if (body === "") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const answer = RESULTS[method] ? `"result":${RESULTS[method](params)}` : '"error":{"code":-32601,"message":"no"}';
    const json = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${answer}}`;
    response.writeHead(200, { "content-type": server.asEvents ? "text/event-stream" : "application/json" });
    response.end(server.asEvents ? `data: ${json}\n\n` : json);
  };
  return server;
}
