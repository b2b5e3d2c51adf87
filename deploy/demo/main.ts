// `make demo`: each call beside its access-log line, and then a block. With --stay, the gateway stays up instead.
import { execFileSync } from "node:child_process";
import type { Task } from "@a2a-js/sdk";
import { a2aClient, bearer, mcpClient, userMessage } from "../../test/harness/clients.js";
import { exitOnSignal, type LogLine, WAYBILL } from "../../test/harness/processes.js";
import { playCompromise } from "./compromise.js";
import { OPERATOR, PLANNER, startGateway } from "./gateway.js";

const SHOWN_FIELDS = `method path a2a_agent a2a_method mcp_servername mcp_method mcp_toolname raw_method user_id
  rule response_code reason duration_ms`.split(/\s+/);

exitOnSignal();
const { envoy, issuer, configFile } = await startGateway();
const [weatherUrl, toolsUrl] = [`${envoy.url}/a2a/weather`, `${envoy.url}/mcp/control-plane`];
const plannerToken = await issuer.token(PLANNER, weatherUrl);
const toolsTokenOf = async (caller: string) => bearer(await issuer.token(caller, toolsUrl));
const weather = await a2aClient(weatherUrl, plannerToken);
const plannerTools = await mcpClient(toolsUrl, await toolsTokenOf(PLANNER));
const operatorTools = await mcpClient(toolsUrl, await toolsTokenOf(OPERATOR));

let shown = 0;

/** Fails the demo unless Envoy logs a line with the `expected` fields. */
async function show(title: string, expected: LogLine, call: () => Promise<unknown>): Promise<void> {
  envoy.lines.length = 0;
  const outcome = await call().catch((error: Error) => error.message);
  const line = await envoy.line(expected);
  const fields = SHOWN_FIELDS.filter((key) => line[key] != null).map((key) => [key, line[key]]);
  console.log(`\n${++shown}. ${title}\n  got  ${outcome}\n  log  ${JSON.stringify(Object.fromEntries(fields))}`);
}

const rpc = (method: string): string => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { id: "task-1" } });

async function post(body: string, headers: Record<string, string>): Promise<string> {
  const reply = await fetch(weatherUrl, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...headers },
  });
  return `HTTP ${reply.status} ${await reply.text()}`;
}

async function callTool(client: typeof plannerTools, name: string, deployId = "dep_847"): Promise<string> {
  const { content } = await client.callTool({ name, arguments: { deployId } });
  return content.map((part) => ("text" in part ? part.text : "")).join("");
}

async function toolNames(client: typeof plannerTools): Promise<string> {
  const { tools } = await client.listTools();
  return tools.map(({ name }) => name).join(", ");
}

console.log("$ waybill access --config deploy/demo/waybill.yaml");
execFileSync(process.execPath, [WAYBILL, "access", "--config", configFile], { stdio: "inherit" });
console.log(`\nEnvoy is at ${envoy.url}. The log lines below leave out some fields.`);

await show(
  "The official A2A client asks the weather agent",
  { a2a_method: "SendMessage", response_code: 200 },
  async () => {
    const task = (await weather.sendMessage(userMessage({ text: "What is the weather in Lisbon?" }))) as Task;
    return task.artifacts[0]?.parts[0]?.content?.value;
  },
);
await show("The official MCP client lists the tools, as a user", { mcp_method: "tools/list", user_id: PLANNER }, () =>
  toolNames(plannerTools),
);
await show("The same, as an operator", { mcp_method: "tools/list", user_id: OPERATOR }, () => toolNames(operatorTools));
await show("The user calls a tool", { mcp_toolname: "get_deploy", response_code: 200 }, () =>
  callTool(plannerTools, "get_deploy"),
);
await show("A call with no token", { response_code: 401 }, () => post(rpc("SendMessage"), {}));
await show("A tool that only operators may call", { mcp_toolname: "restart_deploy", response_code: 403 }, () =>
  callTool(plannerTools, "restart_deploy"),
);
await show(
  "An operator restarts a deploy that the rule does not name",
  { mcp_toolname: "restart_deploy", user_id: OPERATOR },
  () => callTool(operatorTools, "restart_deploy", "dep_1"),
);
await show("The operator's fourth try in an hour", { mcp_toolname: "restart_deploy", response_code: 429 }, async () => {
  for (let count = 0; count < 3; count++) await callTool(operatorTools, "restart_deploy");
});
await show("tasks/cancel with a forged x-a2a-method: GetTask", { a2a_method: "CancelTask", response_code: 403 }, () =>
  post(rpc("tasks/cancel"), { ...bearer(plannerToken), "x-a2a-method": "GetTask" }),
);
await show("An invented method", { a2a_method: "other" }, () => post(rpc("DropAllTasks"), bearer(plannerToken)));
await show("A broken body", { reason: "parse_error" }, () => post('{"jsonrpc":"2.0","method":', bearer(plannerToken)));

if (!process.argv.includes("--stay")) {
  await playCompromise(configFile, plannerTools, operatorTools);
  process.exit(0);
}

const curl = (url: string, token: string, body: string): string =>
  `curl ${url} -H "authorization: Bearer $${token}" -H 'content-type: application/json' \\\n` +
  `  -H 'accept: application/json, text/event-stream' -d '${body}'`;
const question = {
  kind: "message",
  messageId: "m1",
  role: "user",
  parts: [{ kind: "text", text: "Weather in Oslo?" }],
};
const call = (method: string, params: object): string => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });

console.log(`
Try these in another terminal. Whole log lines appear here. The tokens last ten minutes; Ctrl-C stops everything.

WEATHER=${plannerToken}
TOOLS=${await issuer.token(PLANNER, toolsUrl)}

${curl(weatherUrl, "WEATHER", call("message/send", { message: question }))}
${curl(toolsUrl, "TOOLS", call("tools/call", { name: "get_deploy", arguments: { deployId: "dep_847" } }))}
${curl(toolsUrl, "TOOLS", call("tools/call", { name: "restart_deploy", arguments: { deployId: "dep_847" } }))}
${curl(toolsUrl, "TOOLS", "[]")}
`);
envoy.child.stdout?.pipe(process.stdout);
