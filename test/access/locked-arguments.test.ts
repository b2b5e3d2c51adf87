import { expect, test } from "vitest";
import { judgeArguments } from "../../src/access/conditions.js";
import { conditionsImply } from "../../src/access/coverage.js";
import { conditionsAgainstLock, lockedArguments } from "../../src/access/locked-arguments.js";
import { parseConfig } from "../../src/config/load.js";
import { byName } from "../../src/config/lock.js";
import { argumentsOf } from "../../src/mcp/tool-arguments.js";

const under = (folder) => new Map([["path", { under: folder }]]);
function outcomeOf(values, locked?, folder = "/tmp") {
  const verdict = judgeArguments([{ rule: "r", conditions: under(folder) }], JSON.stringify(values), locked);
  return verdict.result === "allowed" ? "allowed" : verdict.unmet[0].problem;
}

test.each([
  ...[
    "$HOME",
    ".$" + "{EMPTY}./a",
    ".$1./a",
    "$(pwd)",
    "`pwd`",
    "$env:TEMP",
    "%TEMP%",
    ".%E%./a",
    "%2e%2e/a",
    "..%2fa",
  ],
  ...["..%20", "%20../a", ".%20./a", "a%2520", "..?", "..$1", "?./a"],
  ...["~", "~root/a", "*", ".?/a", ".[.]/a", ".{,}./a", "{{home}}"],
  ...[".. ", " ../a", '.."', "..;/a", "..#", ".\t./a", ".''./a", "\uff0e\uff0e/a", "\u2025/a", "a\uff0fb"],
])("under refuses /tmp/%s", (rest) => expect(outcomeOf({ path: `/tmp/${rest}` })).toBe("expandable"));

test.each([
  "100% done.txt",
  "50%",
  "My%20File%20(1).pdf",
  "price $5.txt",
  "why?.md",
  "cost$.txt",
  "notes.txt~",
  ".git/config",
  "...",
  "[id]/page (1).tsx",
  "Отчёт/été's",
])("under allows /tmp/%s", (rest) => expect(outcomeOf({ path: `/tmp/${rest}` })).toBe("allowed"));

test("the folder itself may hold anything, and is then a gain over its parent", () => {
  expect(outcomeOf({ path: "/tmp/$a/b" }, undefined, "/tmp/$a")).toBe("allowed");
  expect(["/tmp/$a", "/tmp/a"].map((folder) => conditionsImply(under(folder), under("/tmp")))).toEqual([false, true]);
});

test.each([
  [{ properties: { a: { properties: { inner: {} } } }, required: ["b"], patternProperties: { c: {} } }, "a b"],
  [{ $ref: "#/$defs/a~1b", $defs: { "a/b": { properties: { a: true }, $ref: "#" }, other: { required: ["b"] } } }, "a"],
  [{ anyOf: [{ allOf: [{ required: ["a"] }] }], else: { required: ["b"] }, not: { required: ["c"] } }, "a b"],
  [true, ""],
])("the schema %j names: %s", (schema, names) => expect([...argumentsOf(schema)].sort().join(" ")).toBe(names));

const taking = (name, ...required) => ({ name, inputSchema: { required } });
const tools = { undo: { approval: { role: "approver" } }, "put it": "write", moved: "write" };
const config = parseConfig(
  JSON.stringify({
    publicUrl: "https://agents.example",
    auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" },
    gate: {},
    approvals: { askOnCall: true },
    mcp: { servers: { files: { url: "http://files/mcp", tools } } },
    access: {
      all: {
        who: "anyone",
        mcp: { files: Object.keys(tools).map((name) => ({ [name]: { path: { under: "/tmp" } } })) },
      },
    },
  }),
  "waybill.yaml",
);
const usual = byName(Object.keys(tools).map((name) => taking(name, "path")));
const lock = new Map([["files", { tools: usual, modern: byName([taking("moved", "file")]) }]]);

test.each([
  ["undo", { approvalId: "a", approvalReason: "b" }, "allowed"],
  ["undo", { other: 1 }, "unknown"],
  ["put%20it", {}, "allowed"],
  ["put%20it", { approvalId: "a" }, "unknown"],
  ["moved", { file: "/other" }, "misnamed"],
  ["gone", {}, "misnamed"],
])("%s with %j is %s", (tool, more, expected) => {
  expect(outcomeOf({ path: "/tmp/a", ...more }, lockedArguments(config, lock, { name: "files", tool }))).toBe(expected);
});

test("a condition must name an argument of every form of the tool", () => {
  expect(conditionsAgainstLock(config, lock)).toEqual({
    errors: [expect.stringContaining("moved has no argument path")],
    warnings: [],
  });
});

test("a path of the greatest length is judged", () => {
  const paths = ["a/", "a", "a$ "].map((part) => `/tmp/${part.repeat(65_000 / part.length)}`);
  expect(paths.map((path) => outcomeOf({ path }))).toEqual(["allowed", "allowed", "allowed"]);
  expect(paths.map((path) => outcomeOf({ path: `${path}*` }))).toEqual(["expandable", "expandable", "expandable"]);
});
