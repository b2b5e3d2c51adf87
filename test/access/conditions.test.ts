import { expect, test } from "vitest";
import {
  conditionsInWords,
  judgeArguments,
  judgeRequest,
  MAX_ARGUMENTS,
  MAX_JUDGED_BYTES,
  unmetInWords,
} from "../../src/access/conditions.js";
import type { Condition } from "../../src/config/policy.js";
import { finish } from "../../src/envelope/sliced.js";

const grant = (rule: string, conditions: Record<string, Condition>) => ({
  rule,
  conditions: new Map(Object.entries(conditions)),
});
const outcomeOf = (verdict) => (verdict.result === "allowed" ? "allowed" : verdict.unmet[0].problem);
const TMP = { under: "/work/tmp" };

const VALUES: [Condition, Record<string, string[]>][] = [
  [
    TMP,
    {
      allowed: ['"/work/tmp"', '"/work/tmp/"', '"/work/tmp/a/..b"', '"\\/work/tmp/./a"', '["/work/tmp/a","/work/tmp"]'],
      unmet: ['"/work/tmpx"', '"/work"', '"work/tmp/a"', '"/work/tmp/.."', '"/work/tmp/\\u002e./a"', '"/Work/tmp"'],
      unmet_item: ['["/work/tmp/a","/etc"]', '["/work/tmp/a\\\\b"]', '["/work/tmp/a\\u0000"]'],
      empty_list: ["[]", "[ ]"],
      wrong_type: ["1", "null", "true", "{}", '[["/work/tmp"]]'],
      inexact: ['"/work/tmp/.\\ud800./a"'],
      too_large: [`"/work/tmp/${"a".repeat(MAX_JUDGED_BYTES)}"`],
    },
  ],
  [{ under: "" }, { allowed: ['"/"', '"/etc"'], unmet: ['""', '"a"', '"/.."'] }],
  [{ matches: "a|b+" }, { allowed: ['"a"', '"bb"'], unmet: ['"ab"', '"a\\n"', '"xa"', '""'], wrong_type: ["1"] }],
  [{ matches: "(a+)+" }, { unmet: [`"${"a".repeat(5000)}b"`] }],
  [
    { in: ["a", 1, true] },
    {
      allowed: ['"a"', "1", "1.0", "10e-1", "true", '["a",1]'],
      unmet: ['"A"', '"1"', "false", "2"],
      wrong_type: ["null", "{}"],
      inexact: ["1.00000000000000000001"],
    },
  ],
  [
    { min: 0, max: 10 },
    {
      allowed: ["0", "-0", "10", "0.1", "1e1"],
      unmet: ["-1", "10.5", "1e999"],
      wrong_type: ['"5"', "true", "null"],
      inexact: ["10.0000000000000000001", "-1e-999"],
    },
  ],
  [{ min: 0 }, { allowed: ["9007199254740991"], inexact: ["9007199254740993", "1e21", "1e999"] }],
  [
    { in: ["/work/tmp/a", "/etc", true], ...TMP },
    { allowed: ['"/work/tmp/a"'], unmet: ['"/etc"', '"/work/tmp/b"'], wrong_type: ["true"] },
  ],
];

test.each(VALUES)("values under %j", (condition, expected) => {
  for (const [outcome, values] of Object.entries(expected)) {
    for (const value of values) {
      const verdict = judgeArguments([grant("r", { x: condition })], ` { "other": 1, "x" : ${value} }\r\n`);
      expect(outcomeOf(verdict), value.slice(0, 50)).toBe(outcome);
    }
  }
});

const OK = '"task":"/work/tmp"';
test.each([
  ["allowed", `{"arguments":{${OK},"a":1,"a":2},"task":{}}`],
  ["allowed", `{"\\u0061rguments":{"t\\u0061sk":"/work/tmp"}}`],
  ["missing", "{}"],
  ["missing", `{"arguments":null}`],
  ["missing", `{"arguments":[{${OK}}]}`],
  ["missing", `{"arguments":{"inner":{${OK}}}}`],
  ["missing", `{"arguments":{${OK}}`],
  ["ambiguous", `{"arguments":{"task":"/etc",${OK}}}`],
  ["ambiguous", `{"arguments":{${OK},"Task":"/etc"}}`],
  ["ambiguous", `{"arguments":{${OK},"ta\u017f\u212a":"/etc"}}`],
  ["ambiguous", `{"arguments":{"task\\u0000x":"/etc",${OK}}}`],
  ["ambiguous", `{"arguments":{"TASK":"/work/tmp"}}`],
  ["ambiguous", `{"arguments":{"task":"/etc"},"arguments":{${OK}}}`],
  ["ambiguous", `{"arguments":{${OK}},"Arguments":{"task":"/etc"}}`],
  ["ambiguous", `{"arguments":{${OK}}},"Params":{}`],
  ["continued", `{"arguments":{${OK}},"requestState":"x"}`],
  ["continued", `{"arguments":{${OK}},"InputResponses":{}}`],
  ["too_large", `{"arguments":{${OK}${',"a":1'.repeat(MAX_ARGUMENTS)}}}`],
])("%s: params %#", (outcome, params) => {
  const body = Buffer.from(`\ufeff{"method":"tools/call","params":${params}}`);
  expect(outcomeOf(finish(judgeRequest([grant("r", { task: TMP })], body)))).toBe(outcome);
});

test("one rule's conditions must all hold, and those of two rules do not mix", () => {
  const grants = [
    grant("a", { path: TMP, size: { max: 1 } }),
    grant("b", { path: { in: ["/etc"] }, size: { min: 5 } }),
  ];
  expect(judgeArguments(grants, '{"path":"/etc","size":5}')).toEqual({ result: "allowed", rule: "b" });
  expect(judgeArguments(grants, '{"path":"/work/tmp","size":5}').unmet.map(unmetInWords)).toEqual([
    "size must be a number of at most 1, but it is not",
    'path must be "/etc", but it is not',
  ]);
});

test("conditions in words", () => {
  const { conditions } = grant("r", { a: { in: ["x", 2], matches: "x+" }, b: { min: 0, max: 2 }, c: { under: "" } });
  expect(conditionsInWords(conditions)).toBe(
    'a must be one of "x", 2 and text that matches /x+/ as a whole, and b must be a number from 0 to 2, and ' +
      "c must be an absolute path under / (with no .. segment or backslash)",
  );
});
