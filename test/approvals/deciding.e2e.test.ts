// Asking for an approval, and deciding on it.
import { beforeAll, describe, expect, test } from "vitest";
import { mcpClient } from "../harness/clients.js";
import { scratchFile } from "../harness/processes.js";
import { AGENT, APPROVER, ARGUMENTS, ASKING, approvalSettings, backdate, steps } from "../support/approvals.js";
import { type Gate, startGate } from "../support/gate.js";
import { rpc, send } from "../support/http.js";
import { startSigner } from "../support/tokens.js";

let gate: Gate;
let ask, decide;
let serial = 0;
const pending = async (change = {}, who = AGENT) =>
  (await ask({ arguments: { serial: ++serial }, ...change }, who)).json.approvalId;
const get = (who, path) => gate.as(who, { verb: "GET", path: `/approvals${path}` });
const refusal = ({ status, json }) => [status, json.error.reason];

beforeAll(async () => {
  gate = await startGate(approvalSettings("http://127.0.0.1:1", { maxPending: 30 }));
  ({ ask, decide } = steps(gate));
});

describe("asking", () => {
  test("gives a pending approval with a link, and the same one when asked again", async () => {
    const claims = { incidentId: "inc_1", taskId: "t", proposedBy: "ops-agent", evidence: ["audit://inc_1/1"] };
    const { status, json } = await ask(claims);
    expect(status).toBe(201);
    expect(json).toMatchObject({
      ...ASKING,
      ...claims,
      status: "pending",
      requester: AGENT.sub,
      executor: AGENT.sub,
      tenant: "acme",
    });
    expect(json.url).toBe(`https://agents.example/approvals/${json.approvalId}`);
    const reordered = await ask({ arguments: { revision: "rev_41", deployId: "dep_847" }, reason: "Another reason." });
    expect([reordered.status, reordered.json]).toEqual([
      200,
      { ...json, droppedClaims: ["reason"], note: expect.any(String) },
    ]);
    expect((await ask({ executor: "ops-agent" })).json.approvalId).not.toBe(json.approvalId);
  });

  test.each(["2025-11-25", "2026-07-28"])("works through the official MCP client (%s)", async (era) => {
    const client = await mcpClient(
      `${gate.envoy.url}/mcp/approvals`,
      await gate.bearer(AGENT),
      era === "2026-07-28" ? "auto" : "legacy",
    );
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["request_approval", "get_approval"]);
    const { structuredContent: asked } = await client.callTool({
      name: "request_approval",
      arguments: { ...ASKING, arguments: { era } },
    });
    await decide(asked.approvalId, "approve");
    const { structuredContent } = await client.callTool({
      name: "get_approval",
      arguments: { approvalId: asked.approvalId },
    });
    expect(structuredContent).toMatchObject({ status: "approved", approver: APPROVER.sub, arguments: { era } });
    expect(await gate.envoy.line({ mcp_toolname: "get_approval", mcp_version: era })).toMatchObject({
      mcp_servername: "approvals",
    });
    await client.close();
  });

  const asking = (values) => JSON.stringify(ASKING).replace(JSON.stringify(ARGUMENTS), values);

  test.each([
    [asking('{"a":1,"a":2}'), "ambiguous_arguments"],
    [asking('{"a":{"key":1,"\u212aey":2}}'), "ambiguous_arguments"],
    [asking('{},"Arguments":{}'), "ambiguous_arguments"],
    [asking('{"n":9007199254740993}'), "ambiguous_arguments"],
    [asking('{"approvalID":"x"}'), "invalid_request"],
    [asking("[]"), "invalid_request"],
    [asking('{},"ttl":"1d"'), "invalid_request"],
    [JSON.stringify({ ...ASKING, tool: "get_deploy" }), "no_such_rule"],
    ["{", "invalid_request"],
  ])("%s is refused", async (body, reason) => {
    expect(refusal(await gate.as(AGENT, { path: "/approvals", body }))).toEqual([400, reason]);
  });

  test("a repeated key is refused over MCP too", async () => {
    const body = rpc("tools/call", { name: "request_approval", arguments: "?" }).replace(
      '"?"',
      asking('{"a":1,"a":2}'),
    );
    const reply = await gate.as(AGENT, {
      path: "/mcp/approvals",
      body,
      headers: { accept: "application/json, text/event-stream" },
    });
    expect(reply.body).toMatch(/ambiguous_arguments.*"isError":true/);
  });

  test("a byte order mark and CRLF change nothing, and __proto__ is shown", async () => {
    const { json } = await gate.as(AGENT, {
      path: "/approvals",
      body: `\ufeff${asking('{\r\n"__proto__": {"a": 1.0}\r\n}')}\r\n`,
    });
    expect(JSON.stringify(json.arguments)).toBe('{"__proto__":{"a":1}}');
  });

  test("a large request is refused", async () => {
    expect(refusal(await ask({ arguments: { data: "x".repeat(70_000) } }))).toEqual([413, "too_large"]);
  });

  test("pending requests are capped for each caller, even in a race", async () => {
    const replies = await Promise.all(
      Array.from({ length: 35 }, (_, n) => ask({ arguments: { n } }, { ...AGENT, sub: "eager" })),
    );
    expect(replies.filter(({ status }) => status === 201)).toHaveLength(30);
    expect(replies.filter(({ status }) => status === 429)).toHaveLength(5);
  });
});

describe("tokens", () => {
  test.each([
    ["none", undefined],
    ["another audience's", { ...APPROVER, aud: "https://agents.example/mcp/control-plane" }],
    ["another issuer's", { ...APPROVER, iss: "https://elsewhere.example" }],
    ["an expired one", { ...APPROVER, exp: 1 }],
    ["one that never expires", { ...APPROVER, exp: undefined }],
    ["one with no tenant", { ...APPROVER, tenant: undefined }],
  ])("%s is refused, also without Envoy", async (_, who) => {
    const id = await pending();
    const reply = await send(`http://${gate.waybill.ready.approvals}`, {
      path: `/approvals/${id}/approve`,
      headers: await gate.bearer(who),
    });
    expect([reply.status, (await get(AGENT, `/${id}`)).json.status]).toEqual([401, "pending"]);
  });

  test("one signed with another key is refused", async () => {
    const token = await (await startSigner()).token({ ...APPROVER, iss: gate.signer.url, aud: "waybill-approvals" });
    const headers = { authorization: `Bearer ${token}` };
    expect(
      (await send(`http://${gate.waybill.ready.approvals}`, { verb: "GET", path: "/approvals", headers })).status,
    ).toBe(401);
  });
});

describe("deciding", () => {
  test.each([
    ["the requester", { ...AGENT, roles: APPROVER.roles }, [403, "self_approval"]],
    ["the executor", { ...APPROVER, sub: "ops-agent" }, [403, "self_approval"]],
    ["someone without the role", { ...APPROVER, roles: ["viewer"] }, [404, "not_found"]],
    ["an approver of another tenant", { ...APPROVER, tenant: "other" }, [404, "not_found"]],
  ])("%s can neither approve nor deny", async (_, who, outcome) => {
    const id = await pending({ executor: "ops-agent" });
    for (const decision of ["approve", "deny"]) expect(refusal(await decide(id, decision, who))).toEqual(outcome);
    expect((await get(AGENT, `/${id}`)).json.status).toBe("pending");
    const listed = (await get(who, "")).json.approvals.some(({ approvalId }) => approvalId === id);
    expect([listed, (await get(who, `/${id}`)).status]).toEqual(outcome[0] === 403 ? [true, 200] : [false, 404]);
  });

  test("the first decision wins", async () => {
    const id = await pending();
    const replies = await Promise.all(
      ["approve", "deny", "approve", "deny"].map((each, n) => decide(id, each, { ...APPROVER, sub: `a${n}` })),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
    expect((await get(AGENT, `/${id}`)).json).toEqual(replies.find(({ status }) => status === 200).json);
    expect(await gate.audit("--approval", id)).toHaveLength(2);
  });

  test("the requester or an approver can revoke, and that is final", async () => {
    const [first, second] = [await pending(), await pending()];
    await decide(second, "approve");
    expect([(await decide(first, "revoke", AGENT)).json.status, (await decide(second, "revoke")).json.status]).toEqual([
      "revoked",
      "revoked",
    ]);
    expect(refusal(await decide(first, "approve"))).toEqual([409, "already_decided"]);
    expect((await get(APPROVER, "?status=revoked")).json.approvals.map(({ approvalId }) => approvalId)).toEqual([
      second,
      first,
    ]);
    expect((await get(APPROVER, `?status=revoked&before=${second}`)).json.approvals).toHaveLength(1);
  });

  test.each([{ origin: "https://evil.example" }, { "sec-fetch-site": "same-site" }, { origin: "null" }])(
    "a post with %j is refused",
    async (headers) => {
      expect(refusal(await gate.as(APPROVER, { path: `/approvals/${await pending()}/approve`, headers }))).toEqual([
        403,
        "cross_site",
      ]);
    },
  );

  test.each(["PUT /", "PATCH /", "POST /extend", "POST /approved", "DELETE /"])("%s changes nothing", async (route) => {
    const [[verb, path], id] = [route.split(" "), await pending()];
    expect((await gate.as(APPROVER, { verb, path: `/approvals/${id}${path}`, body: "{}" })).status).toBe(404);
  });
});

test("keys can come from a file and roles from a nested claim, and a request expires", async () => {
  const signer = await startSigner();
  const more = {
    issuer: signer.url,
    jwks: scratchFile("jwks.json", signer.keys),
    rolesClaim: "realm.roles",
    pendingFor: "1m",
  };
  const { waybill, config, stop } = await startGate(approvalSettings("http://127.0.0.1:1", more));
  const post = async (who, path, body?) => {
    const headers = { authorization: `Bearer ${await signer.token({ aud: "waybill-approvals", ...who })}` };
    return JSON.parse(
      (await send(`http://${waybill.ready.approvals}`, { path: `/approvals${path}`, headers, body })).body,
    );
  };
  const { approvalId } = await post(AGENT, "", JSON.stringify(ASKING));
  backdate(config.store, approvalId, 61);
  expect((await post(APPROVER, `/${approvalId}/approve`)).error.reason).toBe("not_found");
  expect(
    (await post({ ...APPROVER, realm: { roles: APPROVER.roles } }, `/${approvalId}/approve`)).error.message,
  ).toContain("expired");
  await stop();
});
