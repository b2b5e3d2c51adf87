import fc from "fast-check";
import { expect, test } from "vitest";
import { arrayText, itemsOf, membersOf, objectText } from "../../src/envelope/json-text.js";

test("JSON that is taken apart and put together has the same value, however it was spaced", () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(2), (value, indent) => {
    const [object, array] = [value, Object.values(value)].map((each) => JSON.stringify(each, null, indent));
    expect(JSON.parse(objectText(membersOf(object)))).toEqual(JSON.parse(object));
    expect(JSON.parse(arrayText(itemsOf(array)))).toEqual(JSON.parse(array));
  });
  fc.assert(property, { numRuns: 500 });
});

test("numbers keep their digits, and keys are decoded", () => {
  expect([...membersOf(String.raw`{ "app\/name" : 9007199254740993 ,"b":[1.0, 1e400] }`)]).toEqual([
    ["app/name", "9007199254740993"],
    ["b", "[1.0, 1e400]"],
  ]);
});

test("a value of another kind has no items and no members", () => {
  expect([itemsOf('{"a":1}'), membersOf("[1,2]").size, membersOf('"{"').size]).toEqual([[], 0, 0]);
});
