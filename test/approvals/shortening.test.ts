// What is shortened still tells different things apart.
import fc from "fast-check";
import { expect, test } from "vitest";
import { argumentList } from "../../src/approvals/page/arguments.js";
import { clipperFor } from "../../src/approvals/page/clipping.js";
import { argumentSummaries } from "../../src/approvals/page/summary.js";

const within = (middle) => `${"a/".repeat(200)}${middle}${"/z".repeat(200)}`;
function rowsOf(...all) {
  const approvals = all.map((values) => ({ tool: "t", digest: "", arguments: values }));
  return approvals.map(argumentSummaries(approvals)).map(String);
}

test("any three texts stay apart, short and whole in their characters", () => {
  const edit = fc.tuple(fc.nat(300), fc.constantFrom("", "x", "\u{1f600}", "\u{1f601}", "abab"), fc.nat(3));
  fc.assert(
    fc.property(fc.constantFrom("a", "ab", "\u{1f600}"), fc.array(edit, { maxLength: 3 }), (unit, edits) => {
      const texts = edits.map(([at, added, gone]) => Array(300).fill(unit).toSpliced(at, gone, `[${added}]`).join(""));
      const clipped = texts.map(clipperFor(texts, 48));
      expect(new Set(clipped).size).toBe(new Set(texts).size);
      for (const text of clipped) expect([text.isWellFormed(), text.length < 140]).toEqual([true, true]);
    }),
  );
});

test("rows show the middle in which their values or names differ", () => {
  for (const valuesWith of [(word) => ({ path: within(word) }), (word) => ({ [within(word)]: 1 })]) {
    expect(rowsOf(valuesWith("staging"), valuesWith("production"))).toEqual([
      expect.stringContaining("/staging/"),
      expect.stringContaining("/production/"),
    ]);
  }
});

test("of many arguments, a row shows those that differ", () => {
  const shared = Object.fromEntries([..."abcdefgh"].map((key) => [key, 1]));
  expect(rowsOf({ ...shared, zone: "east" }, { ...shared, zone: "west" })[1]).toMatch(/west.*3 more arguments/s);
});

test("two long arguments of one call differ before they are shown in full", () => {
  const [short] = String(argumentList({ from: within("staging"), to: within("production") })).split("in full");
  expect(short).toMatch(/staging.*production/s);
});
