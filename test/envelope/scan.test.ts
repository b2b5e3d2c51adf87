// The scanner also agrees with JSON.parse on all 318 parsing cases of Nicolas Seriot's JSONTestSuite, not kept here.
import fc from "fast-check";
import { expect, test } from "vitest";
import { key } from "../../src/envelope/keys.js";
import { scan } from "../../src/envelope/scan.js";
import { finish } from "../../src/envelope/sliced.js";

const WATCHED = key("", key("id"), key("method"), key("params", key("name")));
const read = (text, bytesPerStep?) => finish(scan(Buffer.from(text), WATCHED, bytesPerStep));

function reference(bytes) {
  try {
    return { value: JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) };
  } catch {
    return undefined;
  }
}

function expectSameMembers(member, value) {
  expect(JSON.parse(member.json())).toEqual(value);
  for (const { name } of member.key.inside) {
    const inner = member.get(name);
    const isThere = member.kind === "object" && Object.hasOwn(value, name);
    // Ambiguous members are refused, and never read.
    if (inner?.ambiguous) continue;
    expect(inner !== undefined).toBe(isThere);
    if (inner) expectSameMembers(inner, value[name]);
  }
}

function expectAgreement(bytes, bytesPerStep) {
  const { root, fault } = read(bytes, bytesPerStep);
  const parsed = reference(bytes);
  expect(fault === undefined).toBe(parsed !== undefined);
  if (parsed) expectSameMembers(root, parsed.value);
}

const space = fc.string({ unit: fc.constantFrom(" ", "\t", "\r", "\n"), maxLength: 2 });
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const written = (text) =>
  fc.tuple(text, fc.nat()).map(([each, mask]) => {
    const spell = (character, index) =>
      (mask >> (index % 31)) & 1 ? character.split("").map(escaped).join("") : JSON.stringify(character).slice(1, -1);
    return `"${[...each].map(spell).join("")}"`;
  });
const anyText = fc.string({ unit: "binary", maxLength: 12 });
const keyText = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom("id", "method", "params", "name", "Method", "metho") },
  anyText,
);
const number = fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,5})?([eE][+-]?\d{1,3})?$/);

const { object, value } = fc.letrec((tie) => ({
  value: fc
    .tuple(
      space,
      fc.oneof(
        { maxDepth: 4 },
        written(anyText),
        number,
        fc.constantFrom("true", "false", "null"),
        tie("array"),
        tie("object"),
      ),
      space,
    )
    .map((parts) => parts.join("")),
  array: fc.tuple(fc.array(tie("value"), { maxLength: 3 }), space).map(([items, gap]) => `[${items.join(",")}${gap}]`),
  object: fc
    .array(fc.tuple(space, written(keyText), space, fc.constant(":"), tie("value")), { maxLength: 4 })
    .map((entries) => `{${entries.map((entry) => entry.join("")).join(",")}}`),
}));
const document = fc
  .tuple(fc.constantFrom("", "", "\ufeff"), fc.oneof(object, value))
  .map((parts) => Buffer.from(parts.join("")));
const stepSize = fc.constantFrom(1, 7, undefined);

test("agrees with JSON.parse on valid documents, wherever it pauses", () => {
  fc.assert(fc.property(document, stepSize, expectAgreement), { numRuns: 3000 });
});

test("agrees with JSON.parse on mutated documents", () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('{}[]",:\\u0-.e \0\x1f')));
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(byte, { maxLength: 2 }));
  const property = fc.property(
    document,
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    stepSize,
    (original, edits, step) => {
      const bytes = [...original];
      for (const [at, removed, added] of edits) bytes.splice(at % (bytes.length + 1), removed, ...added);
      expectAgreement(Buffer.from(bytes), step);
    },
  );
  fc.assert(property, { numRuns: 10_000 });
});

test("agrees with JSON.parse on every byte at every place in a string", () => {
  for (let byte = 0; byte < 256; byte++) {
    for (let at = 1; at <= 19; at++)
      expectAgreement(Buffer.from(`"${"a".repeat(19)}"`).fill(byte, at, at + 1), undefined);
  }
});

test("agrees with JSON.parse on long strings, which are read several bytes at a time", () => {
  const piece = fc.constantFrom(...["plain text", "é€😀", "!#[]", "\\n", '\\"', "\\\\", "\\u00e9"]);
  const flaw = fc.oneof(
    fc.constantFrom("", "\\x", "\\u00g9", "\\"),
    fc.nat(127).map((code) => String.fromCharCode(code)),
  );
  const property = fc.property(
    fc.array(piece, { maxLength: 12 }),
    flaw,
    fc.nat(12),
    fc.nat(20),
    (pieces, odd, at, tail) => {
      const text = `"${"a".repeat(130)}${pieces.toSpliced(at, 0, odd).join("")}${"a".repeat(tail)}"`;
      for (const whole of [text, `{"id":[${text},{${text}:${text}}]}`]) expectAgreement(Buffer.from(whole), undefined);
    },
  );
  fc.assert(property, { numRuns: 5000 });
});

test("agrees with JSON.parse on every prefix of a document", () => {
  const whole = Buffer.from(String.raw`{"id":-1.5e+3,"method":"a\u00e9\n€","params":{"name":[true,false,null]}}`);
  for (let length = 0; length <= whole.length; length++) expectAgreement(whole.subarray(0, length), undefined);
});

test.each([
  ['{"method":1,"method":2}', { repeated: true, folded: false }],
  [String.raw`{"method":1,"m\u0065thod":2}`, { repeated: true, folded: false }],
  ['{"METHOD":1}', { repeated: false, folded: true }],
  ['{"method":1,"x":{"method":2},"methods":3}', { repeated: false, folded: false }],
])("reports how %s spells its key", (text, flags) => {
  expect(read(text).root.get("method")).toMatchObject(flags);
});

test("allows 512 levels and no more", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(read(nested(512)).fault).toBeUndefined();
  expect([510, 511].map((depth) => read(`{"params":{"x":${nested(depth)}}}`).fault?.kind)).toEqual([
    undefined,
    "depth",
  ]);
  expect(read(nested(513)).fault).toEqual({ kind: "depth", offset: 512 });
});

test("says where the grammar broke", () => {
  expect(read('{"id":1,}').fault).toEqual({ kind: "syntax", offset: 8 });
});

test("pauses in a large body", () => {
  expect([...scan(Buffer.from(`[${"1,".repeat(500_000)}1]`), WATCHED)].length).toBeGreaterThan(2);
});
