// The MCP client of ../carrying-on.test.ts, on the TypeScript SDK and its own OAuth provider.
import { setTimeout } from "node:timers/promises";
import * as version2 from "@modelcontextprotocol/client";
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [major, way, url, issuer, run, patience] = process.argv.slice(2);
const sdk =
  major === "1" ? { Client, ClientCredentialsProvider, SSEClientTransport, StreamableHTTPClientTransport } : version2;
const authProvider = new sdk.ClientCredentialsProvider({
  clientId: run,
  clientSecret: "secret",
  expectedIssuer: issuer,
});

async function connect() {
  const versionNegotiation = { mode: way === "listen" ? "auto" : "legacy" };
  const client = new sdk.Client({ name: "lasting", version: "1" }, { versionNegotiation });
  const Transport = url.endsWith("/sse") ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
  await client.connect(new Transport(new URL(url), { authProvider, requestInit: { headers: { "x-run": run } } }));
  return client;
}

const call = (client) =>
  client.callTool({ name: "get_deploy", arguments: {} }).then(
    () => "works",
    (error) => error.constructor.name,
  );

const hears = (client, matches) =>
  new Promise((resolve) => {
    client.fallbackNotificationHandler = async (notification) => matches(notification) && resolve(true);
    setTimeout(1000 * Number(patience), false).then(resolve);
  });

const WAYS = {
  stream: async (client) => ({ hears: await hears(client, ({ params }) => params?.data > 1) }),
  async listen(client) {
    const listen = () => client.listen({ toolsListChanged: true });
    const ends = await (await listen()).closed;
    await listen();
    return { ends, hearsAgain: await hears(client, ({ method }) => method.endsWith("list_changed")) };
  },
  upgrade: async (client) => ({ before: await call(client) }),
};

const client = await connect();
const saw = { ...(await WAYS[way](client)), next: await call(client) };
if (saw.next !== "works") saw.reconnected = await call(await connect());
console.log(JSON.stringify(saw));
process.exit();
