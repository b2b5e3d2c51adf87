import { expect, test } from "vitest";
import { parse } from "yaml";
import { endsLike, withEndOf } from "../../src/config/cut-off.js";

const OLD = "gate: {}\nmcp:\n  servers:\n    a: {}\n    b: {}\nlimits:\n  - { rate: 1/s }\n  - { rate: 9/h }\n";

test.each([
  ["an edit before the last block", OLD.replace("    b: {}\n", ""), true],
  ["a new key before it", `errors: http\n${OLD}`, true],
  ["a key that is gone", OLD.replace("gate: {}\n", ""), false],
  ["a shorter last block", OLD.replace("  - { rate: 9/h }\n", ""), false],
  ["a last block that has lost its first item", OLD.replace("  - { rate: 1/s }\n", ""), false],
  ["another last block", `${OLD.replace("gate: {}\n", "")}gate: {}\n`, false],
])("whether a text with %s ends like the old one", (_, text, expected) => {
  expect(endsLike(text, OLD)).toBe(expected);
  if (expected) expect(withEndOf(text, parse(OLD))).toBeUndefined();
});

test("no cut of a file ends like it, whatever was edited before the cut", () => {
  const edited = OLD.replace("b:", "c:");
  const cuts = Array.from({ length: edited.length }, (_, length) => edited.slice(0, length));
  expect(cuts.filter((text) => endsLike(text, OLD))).toEqual([]);
});
