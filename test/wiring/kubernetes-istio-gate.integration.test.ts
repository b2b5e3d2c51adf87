// The gate and approvals in the EnvoyFilter, on real Envoy.
import { afterAll, beforeAll, expect, test } from "vitest";
import { httpFilter } from "../doctor/parts.js";
import { type Envoy, scratchFile, scratchPath, startWaybill } from "../harness/processes.js";
import { AGENT, approvalSettings, steps } from "../support/approvals.js";
import { startPuppet } from "../support/gate.js";
import { rpc, send } from "../support/http.js";
import { startSigner } from "../support/tokens.js";
import { startIstioGateway } from "./istio-gateway.js";

const [signer, server] = await Promise.all([startSigner(), startPuppet()]);
let envoy: Envoy;

function configFile(gatePort, approvalsPort) {
  const approvals = { listen: `127.0.0.1:${approvalsPort}`, issuer: signer.url, jwks: signer.url, audience: "any" };
  const settings = { ...approvalSettings("http://backend:8080", approvals), store: scratchPath("waybill.db") };
  return scratchFile("waybill.yaml", JSON.stringify({ ...settings, gate: { listen: `127.0.0.1:${gatePort}` } }));
}

async function as(who, request) {
  const authorization = `Bearer ${await signer.token({ aud: "any", ...who })}`;
  const reply = await send(envoy.url, { ...request, headers: { authorization, ...request.headers } });
  return { ...reply, json: reply.body.startsWith("{") && JSON.parse(reply.body) };
}

beforeAll(async () => {
  const { listen, ready } = await startWaybill(["--config", configFile(0, 0)]);
  // As Istio writes a RequestAuthentication that has forwardOriginalToken.
  const jwt = httpFilter("envoy.filters.http.jwt_authn", "jwt_authn.v3.JwtAuthentication", {
    providers: {
      origin: { local_jwks: { inline_string: signer.keys }, forward: true, payload_in_metadata: "payload" },
    },
    rules: [{ match: { prefix: "/" }, requires: { provider_name: "origin" } }],
  });
  const addresses = { 8080: new URL(server.url).host, 9002: listen, 9004: ready.gate, 9005: ready.approvals };
  envoy = await startIstioGateway(configFile(9004, 9005), addresses, [jwt]);
});
afterAll(() => envoy?.stop());

test("a call runs only with an approval, only for its caller, and is logged with it", async () => {
  const { approved, redeem } = steps({ as });
  const approvalId = await approved();
  await redeem("never-asked");
  await redeem(approvalId, { who: { ...AGENT, sub: "other-agent" } });
  expect(server.requests).toEqual([]);
  await redeem(approvalId);
  expect(server.requests).toMatchObject([{ path: "/mcp", headers: { "x-mcp-approval-id": approvalId } }]);
  await envoy.line({ approval_id: approvalId, user_id: AGENT.sub });
});

test("the built-in server answers at /mcp/approvals", async () => {
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const { body } = await as(AGENT, { path: "/mcp/approvals", body: rpc("tools/list"), headers });
  expect(body).toContain("request_approval");
});

test("the Gateway's other routes do not call the gate", async () => {
  expect((await as(AGENT, { verb: "GET", path: "/site" })).status).toBe(200);
});
