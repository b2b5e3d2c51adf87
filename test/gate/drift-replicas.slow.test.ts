// A drifted tool is refused on every replica and after a restart, and costs no approval.
import { afterAll, expect, test } from "vitest";
import { byName } from "../../src/config/lock.js";
import { envoyConfig, replicaFlags, startEnvoy, startWaybill, until } from "../harness/processes.js";
import { startGate } from "../support/gate.js";
import { rpc, send, toolCall } from "../support/http.js";
import { startToolServer, tool } from "../support/tool-server.js";

const TOOLS = [tool("undo"), tool("left out")];
const server = await startToolServer(TOOLS);
const gate = await startGate(
  {
    approvals: { askOnCall: true, publicUrl: "https://agents.example" },
    mcp: {
      servers: {
        guarded: { url: `${server.url}/guarded`, tools: { undo: { approval: { role: "approver" } } } },
        open: { url: `${server.url}/open`, tools: ["undo"], unlisted: "other" },
      },
    },
  },
  { lock: new Map(["guarded", "open"].map((name) => [name, { tools: byName(TOOLS), modern: new Map() }])) },
);
const replicas = [];
afterAll(() => Promise.all([gate, ...replicas].map((each) => each.stop())));

/** A further replica, with an Envoy of its own that has no identities. */
async function startReplica() {
  const waybill = await startWaybill(["--config", gate.configFile]);
  const flags = ["--config", gate.configFile, "--listener", "127.0.0.1:0", ...replicaFlags(waybill)];
  const envoy = await startEnvoy(envoyConfig(flags));
  replicas.push(waybill, envoy);
  return async (name) => (await send(envoy.url, { path: "/mcp/open", body: toolCall(name) })).body;
}

async function list(who, name, tools) {
  server.tools = tools;
  await gate.as(who, { path: `/mcp/${name}`, body: rpc("tools/list") });
}
const changed = (each) => ({ ...each, description: "Other." });
const running = await startReplica();

test("other replicas refuse it, also under the label other, until it is seen unchanged", async () => {
  const drifted = [changed(TOOLS[1]), tool("peek")];
  for (const who of ["ann", "bob"]) await list(who, "open", drifted);
  await until("the refusal", async () => (await running("left out")).includes("tool_drifted"));
  expect(await running("peek")).toContain("tool_drifted");
  expect((await running("undo")) + (await running("never listed"))).not.toContain("tool_drifted");
  expect(await (await startReplica())("left out")).toContain("tool_drifted");
  await list("cat", "open", TOOLS);
  await until("the call", async () => !(await running("left out")).includes("tool_drifted"));
});

test("a refused call leaves its approval unspent", async () => {
  const call = () => gate.as("ann", { path: "/mcp/guarded", body: toolCall("undo") });
  const { approvalId } = (await call()).json.result._meta["waybill/approval"];
  await gate.as({ sub: "on-call", roles: ["approver"] }, { path: `/approvals/${approvalId}/approve` });
  await list("ann", "guarded", TOOLS.map(changed));
  const before = server.requests.length;
  expect((await call()).json.result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^tool_drifted/) }],
  });
  expect(server.requests).toHaveLength(before);
  await list("ann", "guarded", TOOLS);
  expect((await call()).json.result).toEqual({ content: [], isError: false });
});
