// The official MCP client signs in to the built-in server of approvals, knowing only its address.
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { beforeAll, describe, expect, test } from "vitest";
import { startIssuer } from "../harness/issuer.js";
import { freeAddress, scratchPath } from "../harness/processes.js";
import { jwtRecipe, recipe } from "../harness/recipes.js";
import { ASKING } from "../support/approvals.js";
import { rpc, send, toolCall } from "../support/http.js";
import { startStack } from "../support/stack.js";

const ANY = { listen: "127.0.0.1:0" };
const issuer = await startIssuer({
  agent: { roles: ["user"] },
  "on-call": { roles: ["user", "deploy-approver"] },
  guest: { roles: [] },
});
const jwks = `${issuer.url}/jwks`;

const WAYS = {
  "the recipes": (gateway) => ({
    settings: { approvals: { ...ANY, issuer: issuer.url, jwks, audience: `${gateway}/approvals` } },
    recipes: [
      jwtRecipe(issuer.url, gateway),
      recipe("rbac"),
      recipe("mcp-oauth", { "https://id.example": issuer.url, "https://agents.example": gateway }),
    ],
  }),
  auth: (gateway) => ({
    settings: {
      publicUrl: gateway,
      auth: { issuer: issuer.url, jwks },
      access: { users: { who: { roles: "user" }, mcp: { approvals: "write", "control-plane": "write" } } },
      approvals: ANY,
    },
    recipes: [],
  }),
};

describe.each(Object.entries(WAYS))("with %s", (_, way) => {
  let gateway: string;

  beforeAll(async () => {
    const listener = await freeAddress();
    gateway = `http://${listener}`;
    const { settings, recipes } = way(gateway);
    const tools = { rollback_deploy: { approval: { role: "deploy-approver" } } };
    const config = ({ url }) => ({
      ...settings,
      gate: ANY,
      store: scratchPath("waybill.db"),
      mcp: { servers: { "control-plane": { url: `${url}/mcp`, tools } } },
    });
    const stack = await startStack({ config, listener, recipes });
    return () => stack.stop();
  });

  async function post(subject, audience, path, body?) {
    const authorization = `Bearer ${await issuer.token(subject, gateway + audience)}`;
    return send(gateway, { path, body, headers: { authorization, accept: "application/json, text/event-stream" } });
  }

  async function ask() {
    const client = new Client({ name: "test", version: "1" });
    const credentials = { clientId: "agent", clientSecret: issuer.secret, expectedIssuer: issuer.url };
    const authProvider = new ClientCredentialsProvider(credentials);
    await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway}/mcp/approvals`), { authProvider }));
    const { structuredContent } = await client.callTool({ name: "request_approval", arguments: ASKING });
    await client.close();
    return structuredContent;
  }

  test("the client goes from the 401 to a token and asks for an approval", async () => {
    const { status, headers } = await send(gateway, { path: "/mcp/approvals", body: rpc("ping") });
    const document = `${gateway}/.well-known/oauth-protected-resource/mcp/approvals`;
    expect([status, headers["www-authenticate"]]).toEqual([401, expect.stringContaining(document)]);
    expect(await ask()).toMatchObject({ status: "pending", requester: "agent" });
  });

  test.each([
    ["/approvals", 200],
    ["/mcp/approvals", 200],
    ["/mcp/control-plane", 401],
  ])("a token for %s gets %i from the MCP server", async (audience, status) => {
    expect((await post("agent", audience, "/mcp/approvals", rpc("ping"))).status).toBe(status);
  });

  test("a caller that no rule allows cannot ask", async () => {
    const { status } = await post("guest", "/mcp/approvals", "/mcp/approvals", toolCall("request_approval"));
    expect(status).toBe(403);
  });

  test("the token that an approver's MCP client holds cannot decide", async () => {
    const path = `/approvals/${(await ask()).approvalId}/approve`;
    const refused = await post("on-call", "/mcp/approvals", path);
    expect([refused.status, refused.body]).toEqual([401, expect.stringContaining(`audience ${gateway}/approvals.`)]);
    expect(JSON.parse((await post("on-call", "/approvals", path)).body)).toMatchObject({ status: "approved" });
  });
});
