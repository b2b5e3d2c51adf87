// What the page's HTML and headers say. test/browser has what a person sees.
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { argumentList } from "../../src/approvals/page/arguments.js";
import { prose, shown } from "../../src/approvals/page/text.js";
import { factsOf } from "../../src/audit/timeline.js";
import { AGENT, APPROVER, approvalSettings, steps } from "../support/approvals.js";
import { startGate, startPuppet } from "../support/gate.js";

const textOf = (markup) =>
  String(markup)
    .replace(/<[^>]*>/g, "")
    .replaceAll("&quot;", '"');

describe("text", () => {
  test.each([
    ["déploiement 日本語", "déploiement 日本語"],
    ["a\u202eb", "a<mark>U+202E</mark>b"],
    ["\u00a0\u3164\u2800", "<mark>U+00A0</mark><mark>U+3164</mark><mark>U+2800</mark>"],
    ["\u{e0041}\u{e0041}", "<mark>U+E0041 ×2</mark>"],
    ["a b   c", "a b<mark>U+0020 ×3</mark>c"],
    ["<mark>U+202E</mark>", "&lt;mark&gt;U+202E&lt;/mark&gt;"],
  ])("%j is shown as %s", (text, markup) => expect(String(shown(text))).toBe(markup));

  test("no text adds a tag or keeps a control character", () => {
    const unit = fc.oneof(fc.constantFrom(..."<>\"'\n\u200f"), fc.string({ unit: "binary", maxLength: 2 }));
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        expect(String(shown(text)).replace(/<mark>U\+\w+( ×\d+)?<\/mark>/g, "")).not.toMatch(/[<>"'\p{C}]/u);
      }),
    );
  });

  test("CRLF and blank lines change nothing", () => {
    expect(prose("one\r\n\r\ntwo").join("")).toBe(prose("one\ntwo").join(""));
  });
});

describe("arguments", () => {
  test("values that differ look different", () => {
    const values = [1, "1", [1], ["1"], true, "true", null, "null", "", " ", "\n", "\\n", [], {}, { 0: 1 }, [[]]];
    expect(new Set(values.map((value) => textOf(argumentList({ value })))).size).toBe(values.length);
  });

  test("a long name, value or member comes after the short ones, whole", () => {
    const long = "x".repeat(500);
    for (const values of [{ [long]: 1, z: "last" }, { a: long, z: "last" }, { a: { a: long, z: "last" } }]) {
      expect(textOf(argumentList(values))).toMatch(/"last".*x{500}/s);
    }
  });

  test("deep nesting is shown whole, and does not multiply the page", () => {
    const json = `${"[".repeat(400)}${"1,".repeat(10_000)}2${"]".repeat(400)}`;
    const markup = String(argumentList({ deep: JSON.parse(json) }));
    expect(textOf(markup)).toContain(json);
    expect(markup.length).toBeLessThan(2 * json.length);
  });
});

describe("over HTTP", () => {
  const accept = "text/html,*/*;q=0.8";
  let gate;
  let step;
  beforeAll(async () => {
    gate = await startGate(approvalSettings((await startPuppet()).url, { maxPending: 200 }));
    step = steps(gate);
  });
  const view = (who, path, headers = { accept }) => gate.as(who, { verb: "GET", path, headers });

  test.each([
    [accept, "text/html"],
    ["*/*", "application/json"],
    ["application/json, text/html;q=0.5", "application/json"],
  ])("Accept: %s gets %s", async (accept, type) => {
    expect((await view(APPROVER, "/approvals", { accept })).headers["content-type"]).toContain(type);
  });

  test.each([
    [APPROVER, "/approvals", 200],
    [APPROVER, "/approvals?status=<b>", 400],
    [undefined, "/approvals", 401],
    [APPROVER, "/approvals/apr_0", 404],
  ])("for %j, %s is a locked-down page with status %i", async (who, path, status) => {
    expect(await view(who, path)).toMatchObject({
      status,
      body: expect.stringMatching(/^<!doctype html>/),
      headers: {
        "content-security-policy": expect.stringMatching(
          /^default-src 'none'; style-src 'sha256-.*frame-ancestors 'none'/,
        ),
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
      },
    });
  });

  test("the history has this approval's rows, and none of another approval or tenant", async () => {
    const id = await step.approved({ incidentId: "inc_1" });
    const other = await step.approved({ incidentId: "inc_1", tool: "delete_deploy" });
    await step.redeem(id, { values: { deployId: "dep_1" } });
    await step.redeem(id, { who: { sub: "outsider", tenant: "globex" } });
    expect(JSON.stringify(await gate.audit("--caller", "outsider"))).toContain(id);
    const { body } = await view(APPROVER, `/approvals/${id}`);
    expect(body).toContain("coding-agent was refused rollback_deploy at control-plane: approval_mismatch");
    expect(body).not.toMatch(new RegExp(`outsider|${other}`));
    expect((await view({ ...APPROVER, tenant: "globex" }, `/approvals/${id}`)).status).toBe(404);
  });

  test("a number in the history keeps every digit", () => {
    const details = '{"result":{"n":9007199254740993}}';
    expect(factsOf({ details })).toEqual([["result", '{"n":9007199254740993}']]);
  });

  test("the list leads on to older requests", async () => {
    const who = { ...AGENT, tenant: "busy" };
    for (let call = 0; call < 101; call++) await step.ask({ arguments: { call } }, who);
    const first = (await view(who, "/approvals")).body;
    const second = (await view(who, /href="([^"]+)">Older/.exec(first)[1].replace("&amp;", "&"))).body;
    expect(new Set((first + second).match(/\/apr_\w+/g)).size).toBe(101);
  });
});
