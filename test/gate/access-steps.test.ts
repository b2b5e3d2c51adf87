// The steps that enforce `access` and its conditions, and their place among the others.

import { describe, expect, test } from "vitest";
import { Ledger } from "../../dist/approvals/ledger.js";
import { a2aSteps } from "../../dist/gate/a2a/steps.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { mcpSteps } from "../../dist/gate/mcp/steps.js";
import { rpc, toolCall } from "../support/http.js";
import { holdSession } from "../support/sessions.js";
import { gateWith, ISSUER } from "./calls.js";

const auth = { issuer: ISSUER, jwks: `${ISSUER}/jwks` };
const inTmp = { path: { under: "/tmp" } };
const settings = {
  publicUrl: "https://agents.example",
  auth,
  gate: {},
  approvals: {},
  a2a: { agents: { weather: { url: "http://weather/a2a" } } },
  mcp: {
    servers: {
      files: { url: "http://files/mcp", tools: { read: "read", write: "write" }, prompts: ["sum"] },
      guarded: { url: "http://guarded/mcp", tools: { undo: { approval: { role: "approver" } } } },
    },
  },
  access: {
    admins: { who: { "realm.roles": "admin" }, mcp: { files: "write" }, a2a: { weather: "write" } },
    bots: { who: { sub: "bot" }, mcp: { files: ["read", { write: inTmp }], guarded: [{ undo: inTmp }] } },
    loggers: { who: { scope: "log" }, mcp: { files: [{ write: { mode: { in: ["append"] } } }] } },
  },
};
const gate = await gateWith(settings, McpReader);
const observing = await gateWith({ ...settings, auth: { ...auth, mode: "observe" } }, McpReader);

const ADMIN = { sub: "ann", realm: { roles: ["admin"] } };
const files = (body, more = {}) => ({ path: "/mcp/files", body, ...more });
const write = (values, more?) => files(toolCall("write", values), more);

describe("the gate decides again", () => {
  test.each([
    ["bot", files(toolCall("read")), "change", "bots"],
    ["bot", files(rpc("tools/list")), "change", "bots"],
    ["bot", files(toolCall("unknown")), "access_denied"],
    ["bot", files(rpc("prompts/get", { name: "sum" })), "access_denied"],
    ["bot", files(rpc("resources/read", { uri: "file:///a" })), "access_denied"],
    ["bot", write({ path: "/tmp/a" }), "change", "bots"],
    ["bot", write({ path: "/etc/a" }), "condition_failed"],
    [{ sub: "bot", scope: "openid log" }, write({ path: "/etc/a", mode: "append" }), "change", "loggers"],
    [{ ...ADMIN, sub: "bot" }, write({ path: "/etc/a" }), "change", "admins"],
    ["stranger", files(rpc("initialize")), "access_denied"],
    [{ ...ADMIN, iss: "https://other.example" }, files(toolCall("read")), "no_caller"],
    [undefined, files(toolCall("read")), "no_caller"],
  ])("for %j on %j: %s", async (who, request, expected, rule?) => {
    const { verdict, call } = await gate.begin(mcpSteps, who, request);
    expect([verdict, call.notes.rule]).toEqual([expected, rule]);
  });

  test("for an agent too", async () => {
    const request = { path: "/a2a/weather", body: rpc("SendMessage", { message: { messageId: "m" } }) };
    expect((await gate.begin(a2aSteps, ADMIN, request)).verdict).toBe("change");
    expect((await gate.begin(a2aSteps, "bot", request)).decision.failure).toMatchObject({
      reason: "access_denied",
      httpStatus: 403,
      message: expect.stringContaining("SendMessage on weather"),
    });
  });

  test("before an approval is spent", async () => {
    const ledgerOf = (subject, roles) =>
      new Ledger(gate.store, gate.config, new Map(), { issuer: ISSUER, subject, roles }, {});
    const values = { path: "/etc/a" };
    const { approval } = await ledgerOf("bot", []).ask({
      server: "guarded",
      tool: "undo",
      arguments: values,
      reason: "Why",
    });
    await ledgerOf("on-call", ["approver"]).decide(approval.approvalId, { decision: "approve" });
    const request = { path: "/mcp/guarded", body: toolCall("undo", { ...values, approvalId: approval.approvalId }) };
    expect((await gate.begin(mcpSteps, "bot", request)).verdict).toBe("condition_failed");

    const unconditional = { ...gate.config, access: undefined };
    const redeem = (call) => mcpSteps({ ...call, config: unconditional, decision: { result: "allowed" } });
    expect((await gate.begin(redeem, "bot", request)).verdict).toBe("change");
  });
});

describe("an unmet condition", () => {
  test("is a tool result that names the argument and each way to meet a rule, and not the value", async () => {
    const { decision } = await gate.begin(mcpSteps, { sub: "bot", scope: "log" }, write({ path: "/etc/secret" }));
    const text =
      "condition_failed: The gateway did not run write. For you, path must be an absolute path under /tmp (with no .. " +
      'segment or backslash), but it is not; or else mode must be "append", but it is missing.';
    expect(decision.failure.httpStatus).toBe(200);
    expect(JSON.parse(decision.json)).toEqual({
      jsonrpc: "2.0",
      id: 1,
      result: { isError: true, content: [{ type: "text", text }] },
    });
  });

  test("is an error where no result could reach the client", async () => {
    const notification = files('{"jsonrpc":"2.0","method":"tools/call","params":{"name":"write"}}');
    await holdSession(gate, mcpSteps, "bot", "/mcp/files", "1");
    const overSse = write({}, { path: "/mcp/files?sessionId=1" });
    for (const [request, httpStatus] of [
      [notification, 400],
      [overSse, 403],
    ]) {
      const { decision } = await gate.begin(mcpSteps, "bot", request);
      expect(decision).toEqual({
        kind: "refusal",
        failure: expect.objectContaining({ reason: "condition_failed", httpStatus }),
      });
    }
  });
});

test("auth.mode: observe notes and counts what it would refuse, and still needs a token", async () => {
  for (const [request, reason] of [
    [files(toolCall("unknown")), "access_denied"],
    [write({}), "condition_failed"],
  ]) {
    const { verdict, call } = await observing.begin(mcpSteps, "bot", request);
    expect([verdict, call.notes.would_refuse]).toEqual(["change", reason]);
    expect(await observing.registry.metrics()).toContain(`would_refuse_total{name="files",reason="${reason}"} 1`);
  }
  expect((await observing.begin(mcpSteps, undefined, write({}))).verdict).toBe("no_caller");
});
