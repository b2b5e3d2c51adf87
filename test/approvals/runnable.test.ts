import { expect, test } from "vitest";
import { whyItCannotRun } from "../../src/approvals/runnable.js";
import { byName } from "../../src/config/lock.js";
import { configWarnings } from "../../src/config/warnings.js";
import { configOf } from "../support/judge.js";

const approval = { role: "approver" };
const SETTINGS = {
  publicUrl: "https://agents.example",
  auth: { issuer: "https://id.example", jwks: "keys.json" },
  gate: {},
  approvals: {},
  mcp: { servers: { ops: { tools: { scale: { approval }, purge: { approval, forwardId: true } } } } },
  access: { bots: { who: { sub: "bot" }, mcp: { ops: [{ scale: { replicas: { max: 3 } } }] } } },
};

function obstacle(tool, values, { claims = undefined, inputSchema = undefined, settings = SETTINGS } = {}) {
  const lock = new Map([["ops", { tools: byName([{ name: tool, inputSchema }]), modern: new Map() }]]);
  return whyItCannotRun(configOf(settings), lock, { server: "ops", tool, arguments: values }, claims)?.message;
}

test("access and its conditions count, unless they are only observed", () => {
  const claims = { sub: "bot" };
  const inputSchema = { properties: { replicas: {} } };
  expect(obstacle("scale", { replicas: 3 }, { claims, inputSchema })).toBeUndefined();
  expect(obstacle("scale", { replicas: 4 }, { claims, inputSchema })).toContain("at most 3, but it is not");
  expect(obstacle("scale", { replicas: 3 }, { claims })).toContain("no such argument");
  expect(obstacle("purge", {}, { claims })).toContain("No access rule");
  const settings = { ...SETTINGS, auth: { ...SETTINGS.auth, mode: "observe" } };
  expect(obstacle("purge", {}, { claims, settings })).toBeUndefined();
});

test.each([
  [
    "a draft-07 tuple",
    { $schema: "http://json-schema.org/draft-07/schema#", properties: { a: { items: [{ type: "string" }] } } },
    true,
  ],
  ["a 2020 tuple", { properties: { a: { prefixItems: [{ type: "string" }] } } }, true],
  ["a reference", { $defs: { text: { type: "string" } }, properties: { a: { $ref: "#/$defs/text" } } }, true],
  ["a reference to a URL", { $ref: "https://elsewhere.example/schema" }, false],
  ["a reference to itself", { $ref: "#" }, false],
  ["a schema that is none", { type: "nonsense" }, false],
])("%s is checked, or else left to the server", (_, inputSchema, isRefused) => {
  expect(obstacle("scale", { a: [1] }, { inputSchema }) !== undefined).toBe(isRefused);
});

test("a tool that gets its approvalId may require it", () => {
  expect(obstacle("purge", {}, { inputSchema: { required: ["approvalId"] } })).toBeUndefined();
});

test("check warns that a limit on a tool counts its asking", () => {
  const warnings = (askOnCall) =>
    configWarnings(
      configOf({ ...SETTINGS, approvals: { askOnCall }, limits: [{ tool: "scale", rate: "3/h" }] }),
    ).join();
  expect([warnings(true), warnings(false)].map((text) => text.includes("calls that ask"))).toEqual([true, false]);
});

test.each([
  [undefined, "needs a host name that is only for approvers"],
  ["https://agents.example:8443", "a host name of their own"],
  ["http://approvals.example", "needs https"],
])("sign-in at %s is refused", (publicUrl, message) => {
  const approvals = { publicUrl, signIn: { clientId: "page", clientSecret: { env: "SECRET" } } };
  expect(() => configOf({ ...SETTINGS, approvals })).toThrow(message);
});
