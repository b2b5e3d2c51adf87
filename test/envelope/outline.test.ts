import fc from "fast-check";
import { expect, test } from "vitest";
import { key } from "../../src/envelope/keys.js";
import { Outline } from "../../src/envelope/outline.js";
import { cuts, splitAt } from "../support/chunks.js";

const WATCHED = key("", key("a/b"), key("inner", key("a/b"), key("inner")));

function outlineOf(text, at = []) {
  const outline = new Outline(WATCHED);
  for (const chunk of splitAt(Buffer.from(text), at)) outline.push(chunk);
  return outline;
}

function plain(excerpt) {
  if (excerpt.kind === "text") return { text: excerpt.value };
  if (excerpt.kind === "array") return excerpt.items.map(plain);
  return Object.fromEntries([...excerpt.members].map(([name, member]) => [name, plain(member)]));
}

/** What an outline should keep, worked out from the parsed value. */
function expected(value, { inside }) {
  if (inside.length === 0 || typeof value !== "object" || value === null) return { text: value };
  if (Array.isArray(value)) {
    const objects = value.flat(Number.POSITIVE_INFINITY).filter((item) => typeof item === "object" && item !== null);
    return objects.map((item) => expected(item, { inside })).filter((item) => Object.keys(item).length > 0);
  }
  const present = inside.filter(({ name }) => name in value);
  return Object.fromEntries(present.map((each) => [each.name, expected(value[each.name], each)]));
}

test("an outline has the watched keys of the parsed document, in any spelling and at any split", () => {
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(fc.constantFrom("a/b", "inner", '"{\\'), tie("value")),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.string({ unit: "grapheme" }), fc.integer(), fc.constantFrom(null, true, '\\"]')),
      tie("object"),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
  }));
  const property = fc.property(object, fc.nat(1), cuts, (value, indent, at) => {
    const text = JSON.stringify(value, null, indent).replaceAll('"a/b"', indent ? '"a\\/b"' : '"\\u0061/b"');
    const outline = outlineOf(text, at);
    expect([outline.isComplete, plain(outline.root)]).toEqual([true, expected(value, WATCHED)]);
  });
  fc.assert(property, { numRuns: 2000 });
});

test("a value keeps its digits, and one that is too long is known to be there", () => {
  const { root } = outlineOf(`{"a/b":9007199254740993,"inner":{"a/b":"${"x".repeat(70_000)}"}}`);
  expect([root.get("a/b").json, root.get("inner", "a/b")]).toEqual([
    "9007199254740993",
    expect.objectContaining({ json: undefined }),
  ]);
});

test("only watched keys in arrays can make an outline too large", () => {
  const array = (item) => `[${Array(20_000).fill(item)}]`;
  const broken = [array('{"other":1}'), array('{"a/b":1}'), "[".repeat(20_000), '[{"inner":'.repeat(2)].map(
    (text) => outlineOf(text).isBroken,
  );
  expect(broken).toEqual([false, true, true, false]);
});
