// Several requests for one call, and finding requests again, on both stores.

import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { mcpClient } from "../harness/clients.js";
import { scratchPath } from "../harness/processes.js";
import { AGENT, APPROVER, answering, approvalSettings, DONE, steps, textIn } from "../support/approvals.js";
import { startGate, startPuppet } from "../support/gate.js";
import { startPostgres } from "../support/postgres.js";
import { startReceiver } from "../support/receiver.js";
import { openSession, SESSION_NOT_FOUND } from "../support/sessions.js";

const SECOND = { ...APPROVER, sub: "second-on-call" };
const COLLEAGUE = { ...AGENT, sub: "colleague" };
const [puppet, postgres] = [await startPuppet(), await startPostgres()];
afterAll(postgres.stop);

describe.each([
  ["SQLite", async () => scratchPath("waybill.db")],
  ["PostgreSQL", () => postgres.database()],
])("on %s", (_, newStore) => {
  let gate, step, receiver, values;
  let calls = 0;
  beforeAll(async () => {
    receiver = await startReceiver();
    const more = { askOnCall: true, maxPending: 200, notify: [receiver.destination] };
    gate = await startGate({ ...approvalSettings(puppet.url, more), store: await newStore() });
    step = steps(gate);
  });
  afterAll(() => gate.stop());
  beforeEach(() => {
    values = { call: ++calls };
    puppet.requests.length = 0;
    puppet.answer = DONE;
  });

  const ask = async (who = AGENT, change = {}) =>
    (await step.ask({ arguments: values, ...change }, who)).json.approvalId;
  const approvedThenAsked = async () => [await step.approved({ arguments: values }), await ask()];
  const statuses = (...ids) => Promise.all(ids.map(async (id) => (await step.get(id)).status));
  const page = async (path) => (await gate.as(APPROVER, { verb: "GET", path, headers: { accept: "text/html" } })).body;
  const list = async (query) =>
    (await gate.as(APPROVER, { verb: "GET", path: `/approvals?${new URLSearchParams(query)}` })).json.approvals;

  test("each twin names the other in the API, the tool, the list and the page, to those who may see both", async () => {
    const [first, second] = await approvedThenAsked();
    const third = await ask(COLLEAGUE);
    const twinsOf = ({ twins }) => twins.map(({ approvalId, status }) => [approvalId, status]);
    expect(twinsOf(await step.get(second))).toEqual([
      [first, "approved"],
      [third, "pending"],
    ]);
    const client = await mcpClient(`${gate.envoy.url}/mcp/approvals`, await gate.bearer(AGENT), "legacy");
    const { structuredContent } = await client.callTool({ name: "get_approval", arguments: { approvalId: first } });
    await client.close();
    expect(twinsOf(structuredContent)).toEqual([[second, "pending"]]);
    expect(await step.get(third, COLLEAGUE)).not.toHaveProperty("twinCount");
    expect((await list({ q: first }))[0].twinCount).toBe(2);
    expect(await page(`/approvals/${first}`)).toContain(second);
    expect(await page(`/approvals/${second}`)).toContain(first);
  });

  test.each([
    ["deny", "denied"],
    ["revoke", "revoked"],
  ])("when an approver decides to %s one, the call does not run on any", async (decision, status) => {
    const [first, second] = await approvedThenAsked();
    const third = await ask(COLLEAGUE);
    const { json } = await step.decide(second, decision, SECOND, "do not run this");
    for (const id of [first, undefined]) expect(textIn(await step.redeem(id, { values }))).toContain("do not run this");
    expect(puppet.requests).toEqual([]);
    expect([await statuses(first, second, third), json.alsoEnded]).toEqual([
      ["revoked", status, status],
      [first, third],
    ]);
    const covered = { approvalId: first, approver: APPROVER.sub, revoker: SECOND.sub, decidedWith: second };
    expect(await step.get(first)).toMatchObject(covered);
    await receiver.next("approval.revoked", covered);
    await receiver.next(`approval.${status}`, { approvalId: third });
    expect((await gate.audit("--approval", first))[2]).toMatchObject({
      event: "approval_revoked",
      caller: SECOND.sub,
      details: { reason: "do not run this", decidedWith: second },
    });
  });

  test.each([
    ["its requester", COLLEAGUE, COLLEAGUE],
    ["its requester, who has the role", SECOND, SECOND],
    ["its executor, who has the role", COLLEAGUE, SECOND],
  ])("the withdrawal of a twin by %s ends no other", async (_, requester, revoker) => {
    const first = await step.approved({ arguments: values });
    await step.decide(await ask(requester, { executor: revoker.sub }), "revoke", revoker);
    expect(textIn(await step.redeem(first, { values }))).toBe("Done.");
  });

  test("a denial leaves other tenants, servers, tools and arguments alone, and so does an approval its twins", async () => {
    const outsider = { ...AGENT, tenant: "globex" };
    const foreign = await ask(outsider);
    const changes = [{ server: "staging" }, { tool: "delete_deploy" }, { arguments: { ...values, force: true } }];
    const others = await Promise.all(changes.map((change) => ask(AGENT, change)));
    const [first, second] = [await ask(), await ask(COLLEAGUE)];
    await step.decide(first, "approve");
    expect(await statuses(second)).toEqual(["pending"]);
    await step.decide(second, "deny");
    expect([...(await statuses(...others)), (await step.get(foreign, outsider)).status]).toEqual(
      Array(4).fill("pending"),
    );
  });

  test("a twin whose call was under way is not given back after the denial", async () => {
    const [first, second] = await approvedThenAsked();
    const headers = await openSession(puppet, (request) => gate.as(AGENT, request), "/mcp/control-plane");
    puppet.answer = async (...exchange) => {
      await step.decide(second, "deny", SECOND);
      SESSION_NOT_FOUND(...exchange);
    };
    await step.redeem(first, { values, headers });
    expect(await statuses(first)).toEqual(["revoked"]);
  });

  test("when denials and a call race, none fails, and no approval is spent after it was revoked", async () => {
    const raced = [];
    for (let round = 0; round < 12; round++) {
      values = { call: ++calls };
      const [first, second] = await approvedThenAsked();
      const third = await ask(COLLEAGUE);
      const denials = [step.decide(second, "deny"), step.decide(third, "deny", SECOND)];
      const [one, other] = await Promise.all([...denials, step.redeem(first, { values })]);
      expect([one.status, other.status].sort()).toEqual([200, 409]);
      raced.push(first);
    }
    const rows = await gate.audit();
    for (const id of raced) {
      const events = rows.filter(({ approvalId }) => approvalId === id).map(({ event }) => event);
      expect(events.join()).not.toMatch(/revoked.*spent/);
    }
  });

  test.each([
    ["a result", DONE, ({ result }) => result.content[0].text],
    ["an error", answering({ error: { code: -32603, message: "Done." } }), ({ error }) => error.message],
  ])("the replay of %s says first that it is one, with or without the approval's id", async (_, answer, firstText) => {
    const id = await step.approved({ arguments: values });
    puppet.answer = answer;
    expect(firstText((await step.redeem(undefined, { values })).json)).toBe("Done.");
    for (const named of [undefined, id]) {
      const { json, body } = await step.redeem(named, { values });
      expect([firstText(json), body]).toEqual([
        expect.stringMatching(/^approval_replayed: /),
        expect.stringContaining("Done."),
      ]);
    }
    expect(puppet.requests).toHaveLength(1);
  });

  describe("a search", () => {
    let id, url;
    beforeAll(async () => {
      const asked = await step.ask({
        arguments: { path: "C:\\temp\\new", title: 'say "Straße" ΟΔΟΣΤΡΩΜΑ 100%' },
        reason: "Ошибка in D:\\logs, at the cafe\u0301 in İzmir",
        evidence: ["https://logs.example/?a=1&b=%20"],
      });
      ({ approvalId: id, url } = asked.json);
      await step.decide(id, "approve");
      await step.decide(
        id,
        "revoke",
        { ...APPROVER, sub: "u-7731", preferred_username: "Éloïse" },
        "Frozen until Monday.",
      );
      await step.ask({ arguments: { path: "C:temp" } });
    });

    const found = async (q) => (await list({ q })).map(({ approvalId }) => approvalId);

    test.each([
      ...["ошибка", "ОШИБКА", "C:\\temp", "c:\\\\temp\\\\new", "d:\\LOGS", '"strasse"', "οδος", "CAFÉ izmir", "100%"],
      ...["u-7731", "éloïse", "frozen", "https://logs.example/?a=1&b=%20", "\u200fошибка\u0000ошиб"],
    ])("for %s finds it", async (q) => expect(await found(q)).toEqual([id]));

    test("for its link finds it, in whatever form that was pasted", async () => {
      for (const q of [url, `<${url}/deny?late=deny>.`, `https://safe.example/?url=${encodeURIComponent(url)}`]) {
        expect(await found(q)).toEqual([id]);
      }
    });

    test.each(["ошибка nowhere", "1_0%", "ош%ка"])("for %s does not", async (q) => expect(await found(q)).toEqual([]));

    test("shows who decided in the row", async () => {
      expect(await page("/approvals?q=100%25")).toMatch(/Approved by .*on-call.*Revoked by .*Éloïse/);
    });
  });
});
