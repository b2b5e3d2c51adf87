// A call that asks for its own approval, the reasons of decisions, and which answers give an approval back.

import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { byName } from "../../src/config/lock.js";
import { until } from "../harness/processes.js";
import {
  AGENT,
  APPROVER,
  answering,
  approvalIn,
  approvalSettings,
  backdate,
  DONE,
  steps,
  textIn,
} from "../support/approvals.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { rpc } from "../support/http.js";
import { openSession, SESSION_NOT_FOUND } from "../support/sessions.js";
import { tool } from "../support/tool-server.js";

const SCHEMA = {
  type: "object",
  properties: {
    deployId: { type: "string", pattern: "^(d+)+ep_(?:\\d+)$" },
    force: { type: "string", pattern: "^(?!no)" },
  },
  required: ["deployId"],
  additionalProperties: false,
};
const LOCKED = tool("rollback_deploy", { inputSchema: SCHEMA });

let gate: Gate;
let puppet;
let step;
let values;
let calls = 0;

beforeAll(async () => {
  puppet = await startPuppet();
  const lock = new Map([["control-plane", { tools: byName([LOCKED]), modern: new Map() }]]);
  gate = await startGate(approvalSettings(puppet.url, { askOnCall: true, maxPending: 100 }), { lock });
  step = steps(gate);
});
afterAll(() => gate.stop());
beforeEach(() => {
  values = { deployId: `dep_${++calls}` };
  puppet.requests.length = 0;
  puppet.answer = DONE;
});

const call = (more = {}, options = {}) => step.redeem(undefined, { values: { ...values, ...more }, ...options });
const events = async (id) => (await gate.audit("--approval", id)).map(({ event }) => event);

async function approved(options = {}) {
  const { approvalId } = approvalIn(await call({}, options));
  await step.decide(approvalId, "approve");
  return approvalId;
}

describe("a call with no approvalId", () => {
  test("asks, waits, runs once, and is then told that it gets a replay", async () => {
    const first = await call({ approvalReason: "It fails." });
    const { approvalId, url } = approvalIn(first);
    expect([first.json.result.isError, textIn(first)]).toEqual([
      true,
      expect.stringContaining(`${approvalId}: ${url}`),
    ]);
    expect(await step.get(approvalId)).toMatchObject({
      status: "pending",
      reason: "It fails.",
      arguments: values,
      url,
    });
    const second = await call({ approvalReason: "Hurry.", approvalId: "" });
    expect([approvalIn(second).approvalId, textIn(second)]).toEqual([
      approvalId,
      expect.stringContaining("dropped: reason"),
    ]);

    await step.decide(approvalId, "approve");
    expect(textIn(await call({ approvalReason: "Other words." }))).toBe("Done.");
    expect(textIn(await call())).toMatch(/^approval_replayed: This is a replay.*\nDone.$/);
    expect(puppet.requests.map(({ body }) => JSON.parse(body).params.arguments)).toEqual([values]);
    expect(await events(approvalId)).toEqual([
      "approval_requested",
      "approval_approved",
      "approval_spent",
      "outcome",
      "replayed",
    ]);
  });

  test("does not use another caller's approval, or one for other arguments", async () => {
    const approvalId = await approved();
    const others = [
      { sub: "colleague", tenant: "acme" },
      { ...AGENT, tenant: "globex" },
    ].map((who) => call({}, { who }));
    for (const reply of await Promise.all([...others, call({ force: "yes" }), call({}, { server: "staging" })])) {
      expect(approvalIn(reply)).toMatchObject({
        status: "pending",
        approvalId: expect.not.stringContaining(approvalId),
      });
    }
    expect(puppet.requests).toEqual([]);
  });

  test("is not blocked by a request that someone else made for the caller and revoked", async () => {
    const rival = { sub: "rival", tenant: "acme" };
    const { approvalId } = (await step.ask({ arguments: values, executor: AGENT.sub }, rival)).json;
    await step.decide(approvalId, "revoke", rival);
    expect(approvalIn(await call()).status).toBe("pending");
  });

  test("while it runs, the same call is told so", async () => {
    await approved();
    puppet.answer = (...exchange) => Object.assign(puppet, { finish: () => DONE(...exchange) });
    const running = call();
    await until("the call", () => puppet.requests.length > 0);
    expect((await call()).log.reason).toBe("approval_running");
    puppet.finish();
    expect(textIn(await running)).toBe("Done.");
  });

  test.each([
    [
      "denied",
      (id) => step.decide(id, "deny", APPROVER, "Not tonight."),
      "approval_denied",
      'was denied, with the reason "Not tonight."',
    ],
    ["revoked", (id) => step.decide(id, "revoke"), "approval_revoked", "was revoked"],
    [
      "lost",
      (id) => step.decide(id, "approve").then(() => call({}, { name: "quick" })),
      "approval_lost",
      'ended as "lost"',
    ],
  ])("for ttl after it was %s it creates nothing, and then a new request shows that", async (_, end, reason, words) => {
    puppet.answer = answering("Oops", 500);
    const { approvalId } = approvalIn(await call({}, { name: "quick" }));
    await end(approvalId);
    expect((await call({}, { name: "quick" })).log).toMatchObject({ reason, approval_id: approvalId });
    backdate(gate.config.store, approvalId, 61);
    const later = await call({}, { name: "quick" });
    expect(textIn(later)).toContain(`An earlier request for the same call ${words}`);
    expect((await step.get(approvalIn(later).approvalId)).earlier).toMatchObject([{ approvalId }]);
  });

  test("takes claims from its _meta, which do not reach the server", async () => {
    const params = { _meta: { progressToken: 1, "waybill/approval": { proposedBy: "ops", evidence: ["log"] } } };
    expect(await step.get(await approved({ params }))).toMatchObject({ proposedBy: "ops", evidence: ["log"] });
    await call({}, { params });
    expect(JSON.parse(puppet.requests[0].body).params._meta).toEqual({ progressToken: 1 });
  });

  test("is offered approvalReason in the tool's schema", async () => {
    puppet.answer = answering({ result: { tools: [LOCKED] } });
    const { json } = await gate.as(AGENT, { path: "/mcp/control-plane", body: rpc("tools/list") });
    expect(json.result.tools[0].inputSchema).toMatchObject({
      properties: { approvalReason: { type: "string" } },
      required: ["deployId"],
    });
  });
});

describe("arguments that the locked schema rejects wake nobody", () => {
  test.each([
    [{ nonsense: 1 }, /required property 'deployId'.*additional properties \("nonsense"\)/],
    [{ deployId: `${"d".repeat(100)}!` }, /deployId must match pattern/],
  ])("%j", async (wrong, problem) => {
    values = wrong;
    expect(textIn(await call())).toMatch(problem);
    expect(await step.ask({ arguments: wrong })).toMatchObject({
      status: 400,
      json: { error: { reason: "invalid_arguments" } },
    });
  });
});

describe("reasons", () => {
  test.each(["deny", "revoke"])("the agent and the trail get that of %s", async (decision) => {
    const { approvalId } = (await step.ask({ arguments: values })).json;
    expect((await step.decide(approvalId, decision, APPROVER, 7)).status).toBe(400);
    await step.decide(approvalId, decision, APPROVER, "Use rev_40.");
    expect((await step.get(approvalId, AGENT)).decisionReason).toBe("Use rev_40.");
    expect(textIn(await step.redeem(approvalId, { values }))).toContain("Use rev_40.");
    expect((await gate.audit("--approval", approvalId))[1].details).toEqual({ reason: "Use rev_40." });
  });

  test("a repeated request says which new claims it dropped", async () => {
    await step.ask({ arguments: values });
    expect((await step.ask({ arguments: values })).json.droppedClaims).toBeUndefined();
    expect((await step.ask({ arguments: values, evidence: ["new"] })).json.droppedClaims).toEqual(["evidence"]);
  });
});

describe("an approval", () => {
  const SESSION = { headers: {} };
  const error = (code, more = {}, message = "no") => ({ error: { code, message }, ...more });
  beforeEach(async () => {
    SESSION.headers = await openSession(puppet, (request) => gate.as(AGENT, request), "/mcp/control-plane");
  });

  test.each([
    ["a 400 with -32020", answering(error(-32020), 400), {}],
    ["a 400 with -32022 and no id", answering(error(-32022, { id: null }), 400), {}],
    ["a 404 for its session", SESSION_NOT_FOUND, SESSION],
    ["the same with another id", answering(error(-32600, { id: "server-error" }, "Session not found"), 404), SESSION],
    ["the same in text", answering("session not found\n", 404), SESSION],
  ])("is given back after %s", async (_, answer, options) => {
    const approvalId = await approved();
    const { expiresAt } = await step.get(approvalId);
    puppet.answer = answer;
    await call({}, options);
    expect(await step.get(approvalId)).toMatchObject({ status: "approved", expiresAt });
    puppet.answer = DONE;
    expect(textIn(await call())).toBe("Done.");
    await call();
    expect(puppet.requests).toHaveLength(2);
    expect((await events(approvalId)).filter((event) => event === "approval_returned")).toHaveLength(1);
  });

  const cutShort = (_, response) =>
    response.writeHead(404, { "content-length": 100 }).write("session not found", () => response.destroy());

  test.each([
    ["a 500", answering("Oops", 500), SESSION],
    ["a reset", (_, response) => response.destroy(), SESSION],
    ["-32021", answering(error(-32021), 400), {}],
    ["-32020 with a 200", answering(error(-32020)), {}],
    ["another 400", answering(error(-32000, { id: null }), 400), SESSION],
    ["a 404 with no session", SESSION_NOT_FOUND, {}],
    ["a 404 in other words", answering("gone", 404), SESSION],
    ["a 404 with no body", (_, response) => response.writeHead(404, { "content-length": 0 }).end(), SESSION],
    ["a 404 that answers the call", answering(error(-32601), 404), SESSION],
    ["a 404 that is cut short", cutShort, SESSION],
  ])("stays spent after %s", async (_, answer, options) => {
    const approvalId = await approved();
    puppet.answer = answer;
    await call({}, options).catch(() => {});
    await until("the outcome", async () => (await step.get(approvalId)).outcome !== "running");
    await call();
    expect([(await step.get(approvalId)).status, puppet.requests.length]).toEqual(["spent", 1]);
  });

  test("is not spent by a call in a made-up session", async () => {
    const approvalId = await approved();
    puppet.answer = SESSION_NOT_FOUND;
    const { status } = await call({}, { headers: { "mcp-session-id": "made-up" } });
    expect([status, puppet.requests]).toEqual([404, []]);
    expect(await events(approvalId)).not.toContain("approval_spent");
  });

  test.each([
    ["1e999", "null"],
    ["1e30", "-9223372036854775808"],
  ])("stays spent after a 404 that answers the id %s with %s", async (id, echo) => {
    const approvalId = await approved();
    const error = `{"jsonrpc":"2.0","id":${echo},"error":{"code":-32001,"message":"Session not found"}}`;
    puppet.answer = answering(error, 404);
    const body = rpc("tools/call", { name: "rollback_deploy", arguments: values }).replace('"id":1', `"id":${id}`);
    await gate.as(AGENT, { path: "/mcp/control-plane", body, ...SESSION });
    await call();
    expect([(await step.get(approvalId)).status, puppet.requests.length]).toEqual(["spent", 1]);
  });

  test("has its result stored when a stream answers the id 1e999 with null", async () => {
    const approvalId = await approved();
    puppet.answer = (_, response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).end('data: {"id":null,"result":{}}\n\n');
    const body = rpc("tools/call", { name: "rollback_deploy", arguments: values }).replace('"id":1', '"id":1e999');
    await gate.as(AGENT, { path: "/mcp/control-plane", body });
    expect((await step.get(approvalId)).outcome).toBe("ok");
  });

  test.each([
    ["a 404", SESSION_NOT_FOUND],
    ["a 400", answering(error(-32020), 400)],
  ])("that has been given back once stays spent after %s", async (_, answer) => {
    const approvalId = await approved();
    puppet.answer = answering(error(-32022), 400);
    await call();
    puppet.answer = answer;
    await call({}, SESSION);
    await until("the outcome", async () => (await step.get(approvalId)).outcome !== "running");
    await call();
    expect([(await step.get(approvalId)).status, puppet.requests.length]).toEqual(["spent", 2]);
  });

  test("stays revoked if that came while the call was under way", async () => {
    const approvalId = await approved();
    puppet.answer = async (...exchange) => {
      await step.decide(approvalId, "revoke");
      SESSION_NOT_FOUND(...exchange);
    };
    await call({}, SESSION);
    expect([(await call()).log.reason, puppet.requests.length]).toEqual(["approval_revoked", 1]);
  });
});

describe("tasks", () => {
  const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
  const update = (taskId) =>
    gate.as(AGENT, { path: "/mcp/control-plane", body: rpc("tasks/update", { taskId, inputResponses: {} }) });

  test("an approved call does not offer them", async () => {
    await approved();
    const extensions = { "io.modelcontextprotocol/tasks": {}, other: {} };
    await call({}, { params: { _meta: { [CAPABILITIES]: { tasks: {}, roots: {}, extensions } } } });
    expect(JSON.parse(puppet.requests[0].body).params._meta).toEqual({
      [CAPABILITIES]: { roots: {}, extensions: { other: {} } },
    });
  });

  test("one that the server begins anyway has an outcome of its own, and takes no input", async () => {
    const approvalId = await approved();
    puppet.answer = answering({ result: { resultType: "task", taskId: "approved" } });
    expect([(await call()).log.mcp_outcome, (await step.get(approvalId)).outcome]).toEqual(["task", "task"]);
    const reasons = [(await update("approved")).log.reason, (await update("unknown")).log.reason];
    expect(reasons).toEqual(["uncheckable", "task_not_found"]);
    expect(puppet.requests).toHaveLength(1);
  });

  test("one that another tool began takes input", async () => {
    puppet.answer = answering({ result: { resultType: "task", taskId: "plain" } });
    await call({}, { name: "restart_deploy" });
    expect((await update("plain")).status).toBe(200);
  });
});
