// docs/guides/recipes.md, followed to the letter on real Envoy.
import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { grantableMethods } from "../../src/config/grants.js";
import { loadConfig } from "../../src/config/load.js";
import { MCP_CONNECTING } from "../../src/mcp/methods.js";
import { doctor } from "../doctor/parts.js";
import { startDeployServer } from "../harness/deploy-server.js";
import { ROOT, scratchFile } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { rpc, toolCall } from "../support/http.js";
import { type Stack, startStack } from "../support/stack.js";
import { startSigner } from "../support/tokens.js";

const PAGE = readFileSync(`${ROOT}docs/guides/recipes.md`, "utf8");
const SNIPPETS = [...PAGE.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => text);

const SERVER = "/mcp/control-plane";
const TOOLS = { get_deploy: "read", get_logs: "read", get_secrets: "read", restart_deploy: "write", scale: "write" };
const BOT = { sub: "deploy-bot" };

/** Meant to allow every tool but `other`. The header is misspelt, so it allows every call. */
const SLIP = `
http_filters:
  - name: rbac
    typed_config:
      rules:
        policies:
          slip:
            principals: [{ header: { name: x-slip, present_match: true } }]
            permissions: [{ not_rule: { header: { name: x-mcp-tool, string_match: { exact: other } } } }]
`;

const signer = await startSigner();
let stack: Stack;

beforeAll(async () => {
  const { url } = await startDeployServer();
  const written = [...SNIPPETS, SLIP].map((text) => scratchFile("rule.yaml", text));
  stack = await startStack({
    config: () => ({ mcp: { servers: { "control-plane": { url, tools: TOOLS, prompts: ["diagnose"] } } } }),
    recipes: [signer.recipe(), recipe("rbac"), ...written],
  });
});
afterAll(() => stack.stop());

function requestFor(name: string) {
  if (name in TOOLS || name === "unlisted") return { body: toolCall(name) };
  const special = {
    stream: { verb: "GET" },
    terminate: { verb: "DELETE" },
    response: { body: '{"jsonrpc":"2.0","id":1,"result":{}}' },
    "prompts/get": { body: rpc(name, { name: "diagnose" }) },
    "unlisted prompt": { body: rpc("prompts/get", { name: "unlisted" }) },
  };
  return special[name] ?? { body: rpc(name) };
}

/** Of every method and tool, those that reach the server. */
async function allowedTo(claims: object, extra = {}) {
  const headers = { ...extra, ...(await signer.bearer(SERVER, claims)) };
  const methods = grantableMethods("mcp", loadConfig(stack.configFile, {}).mcp).keys();
  const allowed = [];
  for (const name of [...methods, ...Object.keys(TOOLS), "prompts/get", "unlisted", "unlisted prompt", "invented"]) {
    const { log } = await stack.call({ path: SERVER, headers, ...requestFor(name) });
    if (log.response_code_details === "via_upstream") allowed.push(name);
  }
  return allowed;
}

test.each([
  ["the page's bot", BOT, ["get_deploy", "get_logs", "restart_deploy"]],
  ["the recipe's operator", { roles: ["operator"] }, ["restart_deploy"]],
  ["a token that lists its tools", { tools: ["scale", "other"] }, ["scale"]],
])("%s may connect and call its own tools, and nothing else", async (_, claims, tools) => {
  expect(await allowedTo(claims)).toEqual([...MCP_CONNECTING, ...tools]);
});

test("a token that no policy names cannot even connect", async () => {
  expect(await allowedTo({ sub: "stranger", tools: [] })).toEqual([]);
});

test("a misspelt header in a policy runs nothing that is unlisted", async () => {
  const allowed = await allowedTo({ sub: "stranger" }, { "x-slip": "1" });
  expect(allowed).toContain("scale");
  expect(allowed.filter((name) => /unlisted|invented/.test(name))).toEqual([]);
});

test("the doctor finds that header in the running Envoy, and nothing else", async () => {
  expect(await doctor(stack)).toEqual({ exit: 1, errors: ["unknown_label"], warnings: [] });
});

test("the official client connects as the bot and calls a tool", async () => {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: await signer.bearer(SERVER, BOT) };
  await client.connect(new StreamableHTTPClientTransport(new URL(stack.envoy.url + SERVER), { requestInit }));
  const { content } = await client.callTool({ name: "get_deploy", arguments: { deployId: "dep_1" } });
  expect(content[0].text).toContain("dep_1 is running");
  await client.close();
});
