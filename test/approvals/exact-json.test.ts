import fc from "fast-check";
import { expect, test } from "vitest";
import { exactArguments, inexactness } from "../../src/approvals/exact-json.js";

test.each(["0", "-0", "1.0", "0.1", "1e2", "100E-2", "1e21", "0.000001", "9007199254740992", "5e-324"])(
  "%s survives",
  (number) => {
    expect(inexactness(`{"n":[${number}]}`)).toBeUndefined();
  },
);

test.each(["9007199254740993", "1e400", "1e-400", "0.10000000000000001", "1.00000000000000000001"])(
  "%s does not",
  (number) => {
    expect(inexactness(`{"n":[${number}]}`)).toContain("as a string");
  },
);

test.each([
  ['{"a":{"a":1},"b":[{"a":1},{"a":"\\"a\\":"}],"c":"9007199254740993"}', undefined],
  ['{"a":1,"b":{},"\\u0061" :2}', "twice"],
  ['{"x":[{"s":1,"ſ":2}]}', "twice"],
  ['{"a":"\\ud800"}', "surrogate"],
])("%s", (json, problem) => {
  expect(inexactness(json)).toEqual(problem && expect.stringContaining(problem));
});

test("every double survives, and the digest ignores only order and spacing", () => {
  const number = fc.double({ noNaN: true, noDefaultInfinity: true });
  const property = fc.property(number, number, (a, b) => {
    const digest = (text) => exactArguments(JSON.parse(text)).digest;
    expect(inexactness(JSON.stringify({ a, b }))).toBeUndefined();
    expect(digest(JSON.stringify({ a, b }))).toBe(digest(JSON.stringify({ b, a }, null, 2)));
    expect(digest(JSON.stringify({ a, b })) === digest(JSON.stringify({ a: b, b: a }))).toBe(a === b);
  });
  fc.assert(property, { numRuns: 500 });
});
