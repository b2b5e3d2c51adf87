// The MCP client of ../programs.ts, on the TypeScript SDK. The first argument is its major version.
import * as version2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [major, ...urls] = process.argv.slice(2);
const isOld = major === "1";
const sdk = isOld ? { Client, SSEClientTransport, StreamableHTTPClientTransport } : version2;
const shown = (error) => `${error.constructor.name}: ${error.message}`;

async function run(url, saw) {
  const versionNegotiation = { mode: /\/(sse|session)$/.test(url) ? "legacy" : "auto" };
  const capabilities = { elicitation: { form: {} } };
  const client = new sdk.Client({ name: "interop", version: "1.0.0" }, { capabilities, versionNegotiation });
  const answer = () => ({ action: "accept", content: { why: "stuck" } });
  client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", answer);
  const transport = new (url.endsWith("/sse") ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport)(
    new URL(url),
  );
  const call = async (name, options?) =>
    (await client.callTool({ name, arguments: {} }, ...(isOld ? [undefined, options] : [options]))).content[0].text;

  await client.connect(transport);
  saw.tools = (await client.listTools()).tools.length;
  const watch = new AbortController();
  await call("watch_deploy", { signal: watch.signal, onprogress: () => watch.abort() }).catch(() => {});
  saw.progress = watch.signal.aborted;
  saw.restart = await call("restart_deploy").catch(shown);
  saw.get = await call("get_deploy");
  saw.prompt = (await client.getPrompt({ name: "diagnose" })).messages[0].content.text;
  await transport.terminateSession?.();
  await client.close();
}

for (const url of urls) {
  const saw = {};
  await run(url, saw).catch((error) => Object.assign(saw, { error: shown(error) }));
  console.log(JSON.stringify(saw));
}
