import { expect, test } from "vitest";
import { Ledger } from "../../dist/approvals/ledger.js";
import { checkable } from "../../dist/gate/mcp/approval/checkable.js";
import { redemption } from "../../dist/gate/mcp/approval/redemption.js";
import { storedResult } from "../../dist/gate/mcp/approval/stored-result.js";
import { auditCall, recordOutcome } from "../../dist/gate/mcp/audit.js";
import { eventIds } from "../../dist/gate/mcp/event-ids.js";
import { lists } from "../../dist/gate/mcp/lists/step.js";
import { outcome } from "../../dist/gate/mcp/outcome.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { resumption } from "../../dist/gate/mcp/resumption.js";
import { rpc, toolCall } from "../support/http.js";
import { gateWith, ISSUER } from "./calls.js";

const settings = {
  gate: {},
  approvals: { issuer: ISSUER, jwks: `${ISSUER}/jwks`, audience: "approvals" },
  mcp: { servers: { tools: { tools: { look: "read", change: "write", undo: { approval: { role: "approver" } } } } } },
};
const { config, store, begin, rows } = await gateWith(settings, McpReader);

const DONE = '{"jsonrpc":"2.0","id":1,"result":{"content":[]}}';
const posting = (body, headers = {}) => ({ path: "/mcp/tools", body, headers });

async function approved(values) {
  const ledgerOf = (subject, roles) => new Ledger(store, config, new Map(), { issuer: ISSUER, subject, roles }, {});
  const { approval } = await ledgerOf("me", []).ask({
    server: "tools",
    tool: "undo",
    arguments: values,
    reason: "Why",
  });
  await ledgerOf("on-call", ["approver"]).decide(approval.approvalId, { decision: "approve" });
  return approval.approvalId;
}

test.each([
  [posting(toolCall("look")), "change"],
  [posting(toolCall("unknown")), "unlisted"],
  [posting(rpc("Tools/Call")), "uncheckable"],
  [{ ...posting(toolCall("look")), path: "/mcp/tools?sessionId=1" }, "uncheckable"],
])("checkable judges %j as %s", async (request, verdict) => {
  expect((await begin([checkable], "me", request)).verdict).toBe(verdict);
});

test("auditCall writes a row before a write, and none before a read", async () => {
  for (const tool of ["look", "change"])
    await begin([auditCall], "me", posting(toolCall(tool), { baggage: `incident=${tool}` }));
  expect([await rows("look"), await rows("change")]).toEqual([[], [["call", undefined]]]);
});

test("redemption forwards the approved form once", async () => {
  const approvalId = await approved({ n: 1 });
  const redeem = (values) => begin([redemption], "me", posting(toolCall("undo", values)));
  expect((await redeem({ n: 1 })).verdict).toBe("approval_required");
  expect((await redeem({ n: 2, approvalId })).verdict).toBe("approval_mismatch");
  expect(String((await redeem({ approvalId, n: 1 })).decision.body)).toBe(toolCall("undo", { n: 1 }));
  expect((await redeem({ n: 1, approvalId })).verdict).toBe("approval_running");
});

test("outcome finds the call's own result among the server's messages", async () => {
  const { call, answer } = await begin([outcome], "me", posting(toolCall("look")));
  const events = [rpc("ping"), '{"id":2,"result":{}}', '{"id":1,"result":{"isError":true}}', DONE];
  await answer(events.map((event) => `data: ${event}\n\n`).join(""));
  expect(call.notes.mcp_outcome).toBe("tool_error");
});

test.each([
  [DONE, "ok"],
  ["", "lost"],
])("recordOutcome writes one row for the reply %j", async (reply, expected) => {
  const request = posting(toolCall("change"), { baggage: `incident=${expected}` });
  await (await begin([outcome, recordOutcome], "me", request)).answer(reply);
  expect(await rows(expected)).toEqual([["outcome", expected]]);
});

test.each([
  [DONE, { kind: "replay", json: DONE }],
  ["", { failure: { reason: "approval_lost" } }],
])("storedResult tells a retry of the reply %j", async (reply, decision) => {
  const request = posting(toolCall("undo", { reply, approvalId: await approved({ reply }) }));
  const redeem = () => begin([redemption, outcome, storedResult, recordOutcome], "me", request);
  await (await redeem()).answer(reply);
  expect((await redeem()).decision).toMatchObject(decision);
});

test("resumption ties a GET to its call by event id and caller", async () => {
  const steps = [resumption, eventIds, outcome, recordOutcome];
  const resume = async (who) => {
    const request = { verb: "GET", path: "/mcp/tools", headers: { "last-event-id": "7" } };
    await (await begin(steps, who, request)).answer(`data: ${DONE}\n\n`);
    return rows("resumed");
  };
  await (await begin(steps, "me", posting(toolCall("change"), { baggage: "incident=resumed" }))).answer("id: 7\n\n");
  expect([await resume("you"), await resume("me")]).toEqual([[], [["outcome", "ok"]]]);
});

test("a call's events take no room in the store but their caller's bounded share", async () => {
  const call = await begin([resumption, eventIds, outcome, recordOutcome], "me", posting(toolCall("change")));
  await call.answer("id: a\n\nid: b\n\n");
  expect(await (await store.ready()).selectFrom("stream_events").selectAll().execute()).toEqual([]);
});

test("lists adds approvalId to the tools that need it, and touches no other list", async () => {
  const listed = async (name) => {
    const list = `{ "id": 1, "result": { "tools": [{ "name": "${name}", "inputSchema": {} }] } }`;
    return [list, await (await begin([lists], "me", posting(rpc("tools/list")))).answer(list)];
  };
  const [sent, received] = await listed("look");
  expect(received).toBe(sent);
  expect(JSON.parse((await listed("undo"))[1]).result.tools[0].inputSchema.properties).toHaveProperty("approvalId");
});
