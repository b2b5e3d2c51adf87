// An approval lets one exact call through, once.
import { generateKeyPairSync, hash } from "node:crypto";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { mcpClient } from "../harness/clients.js";
import { startDeployServer } from "../harness/deploy-server.js";
import { scratchFile, startWaybill, until } from "../harness/processes.js";
import { AGENT, APPROVER, ARGUMENTS, approvalSettings, backdate, steps } from "../support/approvals.js";
import { waybill } from "../support/cli.js";
import { replaceFile } from "../support/files.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc, toolCall } from "../support/http.js";
import { endpointsAt, metricsOf } from "../support/stack.js";

const TOOLS = "/mcp/control-plane";
const DONE = '{"content":[],"structuredContent":{"n":9007199254740993}}';
const puppet = await startPuppet();
const answerWith =
  (member) =>
  ({ body }, response) =>
    response.end(`{"jsonrpc":"2.0","id":${JSON.stringify(JSON.parse(body).id)},${member}}`);

let gate: Gate;
let ask, decide, approved, redeem;

beforeAll(async () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  gate = await startGate(approvalSettings(puppet.url, { signingKey: { file: scratchFile("key.pem", pem) } }));
  ({ ask, decide, approved, redeem } = steps(gate));
});

beforeEach(() => {
  puppet.requests.length = 0;
  puppet.answer = answerWith(`"result":${DONE}`);
});

function expectRefused({ status, json, log }, reason, calls = 0) {
  expect([status, json.result.isError, log.reason, puppet.requests.length]).toEqual([200, true, reason, calls]);
  expect(json.result.content[0].text).toMatch(new RegExp(`^${reason}: \\w`));
}

test("the backend gets the approved form, the approver and a permit", async () => {
  const id = await approved();
  const params = `{"extra":1,"_meta":{"progressToken":7},"arguments":{ "revision":"rev\\u005f41", "approvalId":"${id}", "deployId":"dep_847" },"name":"rollback_deploy"}`;
  const forged = { "x-mcp-approver": "me", "x-mcp-permit": "x", "idempotency-key": "mine" };
  const { log } = await gate.as(AGENT, {
    path: TOOLS,
    headers: forged,
    body: rpc("tools/call", "?").replace('"?"', params),
  });
  expect(log).toMatchObject({ approval_id: id, mcp_outcome: "ok" });

  const [{ headers, body }] = puppet.requests;
  expect(body).toBe(rpc("tools/call", { name: "rollback_deploy", arguments: ARGUMENTS, _meta: { progressToken: 7 } }));
  expect(headers).toMatchObject({ "x-mcp-approval-id": id, "x-mcp-approver": APPROVER.sub, "idempotency-key": id });
  const keys = createRemoteJWKSet(new URL(`${gate.envoy.url}/approvals/permit-keys.json`));
  const { payload } = await jwtVerify(headers["x-mcp-permit"], keys, {
    audience: "control-plane",
    typ: "waybill-permit+jwt",
  });
  const digest = hash("sha256", JSON.stringify(ARGUMENTS));
  expect(payload).toMatchObject({ tool: "rollback_deploy", digest, sub: AGENT.sub, jti: id, exp: payload.iat + 60 });
});

test("forwardId leaves the id in the arguments", async () => {
  const approvalId = await approved({ tool: "delete_deploy" });
  await redeem(approvalId, { name: "delete_deploy" });
  expect(JSON.parse(puppet.requests[0].body).params.arguments).toEqual({ ...ARGUMENTS, approvalId });
});

describe("a refused call changes nothing, and leaves the approval usable", () => {
  test.each([
    ["another revision", { values: { ...ARGUMENTS, revision: "rev_40" } }, "approval_mismatch"],
    ["one more argument", { values: { ...ARGUMENTS, workspaceId: "wrk_13" } }, "approval_mismatch"],
    ["another tool", { name: "delete_deploy" }, "approval_mismatch"],
    ["another server", { server: "staging" }, "approval_mismatch"],
    ["another caller", { who: { ...AGENT, sub: "ops-agent" } }, "approval_unknown"],
    ["the approver", { who: APPROVER }, "approval_unknown"],
    ["another tenant", { who: { ...AGENT, tenant: "other" } }, "approval_unknown"],
    ["another issuer", { who: { ...AGENT, iss: "https://elsewhere.example" } }, "approval_unknown"],
    ["a second arguments key", { params: { Arguments: { revision: "rev_1" } } }, "approval_invalid_call"],
    ["a colliding key", { values: { ...ARGUMENTS, Revision: "rev_1" } }, "approval_invalid_call"],
    ...["inputResponses", "requestState", "task", "Task"].map((key) => [
      key,
      { params: { [key]: {} } },
      "approval_invalid_call",
    ]),
    ["a tool that is not listed", { name: "shell" }, "unlisted"],
  ])("%s", async (_, change, reason) => {
    const id = await approved();
    expectRefused(await redeem(id, change), reason);
    expect((await redeem(id)).log.mcp_outcome).toBe("ok");
  });

  test.each([
    ["no id", (call) => ({ body: call.replace('"id":1,', "") }), 400, "approval_invalid_call"],
    ["the old transport", () => ({ path: `${TOOLS}/messages?sessionId=1` }), 403, "uncheckable"],
    ["the old transport's stream", () => ({ verb: "GET", body: undefined }), 405, "uncheckable"],
    ["an unknown method", (call) => ({ body: call.replace("tools/call", "Tools/Call") }), 403, "uncheckable"],
    ["no token", () => ({ headers: { authorization: [] } }), 401, "no_caller"],
  ])("%s", async (_, change, status, reason) => {
    const body = toolCall("rollback_deploy", { ...ARGUMENTS, approvalId: await approved() });
    expect(await gate.as(AGENT, { path: TOOLS, body, ...change(body) })).toMatchObject({ status, log: { reason } });
    expect(puppet.requests).toEqual([]);
  });
});

test("only an approval that stands lets a call through", async () => {
  expectRefused(await redeem(undefined), "approval_required");
  expectRefused(await redeem("apr_\0'"), "approval_unknown");
  const { approvalId } = (await ask()).json;
  expectRefused(await redeem(approvalId), "approval_pending");
  await decide(approvalId, "deny");
  expectRefused(await redeem(approvalId), "approval_denied");

  const revoked = await approved();
  await decide(revoked, "revoke");
  expectRefused(await redeem(revoked), "approval_revoked");
  const quick = await approved({ tool: "quick" });
  backdate(gate.config.store, quick, 61);
  expectRefused(await redeem(quick, { name: "quick" }), "approval_expired");
  expect((await metricsOf(gate.waybill))['waybill_gate_refusals_total{reason="approval_expired"}']).toBe(1);
});

test("an approval does not outlive a change of its tool's role", async () => {
  const id = await approved();
  const reload = async (text) => {
    const count = async () => (await metricsOf(gate.waybill))['waybill_config_reloads_total{result="applied"}'];
    const before = await count();
    replaceFile(gate.configFile, text);
    await until("the reload", async () => (await count()) > before);
  };
  await reload(JSON.stringify(gate.config).replaceAll("deploy-approver", "director"));
  expectRefused(await redeem(id), "approval_outdated");
  await reload(JSON.stringify(gate.config));
});

describe("a retry never reaches the backend", () => {
  const sse =
    (...events) =>
    (_, response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(events.map((event) => `data: ${event}\r\n\r\n`).join(""));

  test("it gets the stored result under its own id, in its own version", async () => {
    const id = await approved();
    await redeem(id);
    expect((await redeem(id, { id: "again" })).body).toBe(`{"jsonrpc":"2.0","id":"again","result":${DONE}}`);
    const modern = await redeem(id, { headers: { "mcp-protocol-version": "2026-07-28" } });
    expect([modern.json.result.resultType, modern.log.response_code_details, puppet.requests.length]).toEqual([
      "complete",
      "approval_replayed",
      1,
    ]);
    expectRefused(await redeem(id, { who: { ...AGENT, sub: "ops-agent" } }), "approval_unknown", 1);
  });

  test("from a stream, only the reply to that call is stored", async () => {
    puppet.answer = sse(
      rpc("ping"),
      '{"jsonrpc":"2.0","id":2,"result":{}}',
      '{"jsonrpc":"2.0","id":1,"error":{"code":5,"message":"no"}}',
    );
    const id = await approved();
    await redeem(id);
    expect((await redeem(id, { id: 9 })).json).toEqual({ jsonrpc: "2.0", id: 9, error: { code: 5, message: "no" } });
  });

  test("input_required spends the approval too", async () => {
    puppet.answer = answerWith('"result":{"resultType":"input_required"}');
    const id = await approved();
    await redeem(id);
    expectRefused(await redeem(id, { params: { inputResponses: {} } }), "approval_invalid_call", 1);
    expect([(await redeem(id)).json.result.resultType, puppet.requests.length]).toEqual(["input_required", 1]);
  });

  test("it is told that the first call runs, and then that its outcome was lost", async () => {
    let first;
    puppet.answer = (_, response) => {
      first = response;
    };
    const id = await approved();
    const running = redeem(id);
    await until("the first call", () => first);
    expectRefused(await redeem(id), "approval_running", 1);
    first.writeHead(502).end("Bad gateway");
    await running;
    await until("the outcome", async () => (await redeem(id)).log.reason === "approval_lost");
    expect((await decide(id, "revoke")).status).toBe(409);
    expect(puppet.requests).toHaveLength(1);
  });
});

test("Envoy's retry policy does not send the call twice", async () => {
  const retries = scratchFile(
    "retries.yaml",
    "routes: [{ name: mcp.control-plane, route: { retry_policy: { retry_on: 5xx, num_retries: 2 } } }]",
  );
  const retrying = await startGate(approvalSettings(puppet.url), { recipes: [retries] });
  puppet.answer = (_, response) => response.writeHead(500).end();
  await retrying.as(AGENT, { path: TOOLS, body: toolCall("get_deploy") });
  expect(puppet.requests.splice(0)).toHaveLength(3);
  await steps(retrying).redeem(await steps(retrying).approved());
  expect(puppet.requests).toHaveLength(1);
  await retrying.stop();
});

test.each(["legacy", "auto"])("an unchanged official server and client work (%s)", async (era) => {
  const { url } = await startDeployServer();
  const tools = { get_deploy: "read", restart_deploy: { approval: { role: "deploy-approver" } } };
  const real = await startGate({ ...approvalSettings(url), mcp: { servers: { "control-plane": { url, tools } } } });
  const client = await mcpClient(real.envoy.url + TOOLS, await real.bearer(AGENT), era);
  const schemas = (await client.listTools()).tools.map(({ inputSchema }) => Object.keys(inputSchema.properties));
  expect(schemas).toEqual([["deployId"], ["deployId", "approvalId"]]);

  const restart = (approvalId?) =>
    client.callTool({ name: "restart_deploy", arguments: { deployId: "d", approvalId } });
  expect(await restart()).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("request_approval") }],
  });
  const approvalId = await steps(real).approved({ tool: "restart_deploy", arguments: { deployId: "d" } });
  for (const _ of ["first", "retry"]) expect((await restart(approvalId)).content[0].text).toContain("restarts: 1");
  await client.close();
  await real.stop();
});

test("the audit trail tells the story, with only the named fields and no token", async () => {
  const traceId = "a".repeat(32);
  const _meta = { baggage: "a=b, incident.id=inc%209;x", traceparent: `00-${traceId}-${"b".repeat(16)}-01` };
  puppet.answer = answerWith('"result":{"structuredContent":{"evidenceIds":[{"id":["e1"]}],"secret":"s3cret"}}');
  await gate.as(AGENT, {
    path: TOOLS,
    body: rpc("tools/call", { name: "get_deploy", arguments: { deployId: "d", key: "s3cret" }, _meta }),
  });
  await gate.as(AGENT, {
    path: TOOLS,
    body: toolCall("restart_deploy", { key: "s3cret" }),
    headers: { baggage: "incidentId=inc%209" },
  });
  const id = await approved({ incidentId: "inc 9", reason: "\u001b[2J\nforged line" });
  for (const change of [{ values: {} }, {}, {}]) await redeem(id, change);

  const rows = await gate.audit("--incident", "inc 9");
  expect(rows.map(({ caller, event, operation, outcome }) => [caller, event, operation, outcome])).toEqual([
    [AGENT.sub, "call", "get_deploy", "ok"],
    [AGENT.sub, "call", "restart_deploy", null],
    [AGENT.sub, "outcome", "restart_deploy", "ok"],
    [AGENT.sub, "approval_requested", "rollback_deploy", null],
    [APPROVER.sub, "approval_approved", "rollback_deploy", null],
    [AGENT.sub, "refused", "rollback_deploy", "approval_mismatch"],
    [AGENT.sub, "approval_spent", "rollback_deploy", null],
    [AGENT.sub, "outcome", "rollback_deploy", "ok"],
    [AGENT.sub, "replayed", "rollback_deploy", null],
  ]);
  expect(rows[0]).toMatchObject({
    traceId,
    tenant: "acme",
    details: { arguments: { deployId: "d" }, result: { evidenceIds: [{ id: ["e1"] }] } },
  });
  expect(rows[6]).toMatchObject({ approvalId: id, approver: APPROVER.sub, details: { arguments: ARGUMENTS } });
  expect(JSON.stringify(rows)).not.toMatch(/s3cret|eyJ/);
  expect([await gate.audit("--trace", traceId), await gate.audit("--since", "2999-01-01")]).toEqual([[rows[0]], []]);

  const { stdout } = await waybill(["audit", "--config", gate.configFile, "--approval", id, "--since", "1h"]);
  expect(stdout).toMatch(/Z {2}on-call approved rollback_deploy at control-plane\n/);
  expect(stdout).toContain(String.raw`reason: "\u001b[2J\nforged line"`);
});

test("a name that only the label stage's config lists does not get past the gate", async () => {
  const listed = { "control-plane": { tools: ["get_deploy", "rollback_deploy"] }, staging: {} };
  const label = await startWaybill([
    "--config",
    scratchFile("newer.yaml", JSON.stringify({ mcp: { servers: listed } })),
  ]);
  const endpoints = endpointsAt(`http://${label.listen}`);
  const older = await startGate(
    {
      ...approvalSettings(puppet.url),
      mcp: { servers: { "control-plane": { url: `${puppet.url}/mcp`, tools: ["get_deploy"] } } },
    },
    { patch: ({ clusters }) => Object.assign(clusters[0].load_assignment, { endpoints }) },
  );
  const call = async (server, tool) => {
    const { status, log } = await older.as(AGENT, { path: `/mcp/${server}`, body: toolCall(tool) });
    return [status, log.reason ?? null];
  };
  expect(await call("control-plane", "rollback_deploy")).toEqual([403, "unlisted"]);
  expect(await call("staging", "get_deploy")).toEqual([403, "unlisted"]);
  expect(puppet.requests).toEqual([]);
  expect(await call("control-plane", "get_deploy")).toEqual([200, null]);
  expect(await call("control-plane", "in_neither")).toEqual([200, null]);
  await Promise.all([older.stop(), label.stop()]);
});
