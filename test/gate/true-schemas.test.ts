// Whatever form a server gives a schema, the caller's copy accepts just the calls that would run. Ajv is the judge.
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeArguments } from "../../src/access/conditions.js";
import { withApprovalId, withAsking, withConditions } from "../../src/gate/mcp/lists/tool.js";

const compiled = (schema) => new Ajv2020({ strict: false }).compile(schema);
const edited = (inputSchema, edit) => JSON.parse(edit(JSON.stringify({ name: "t", inputSchema }))).inputSchema;
const grantsOf = (...each) => each.map((x) => ({ rule: "r", conditions: new Map([["x", x]]) }));
const STRING = { type: "string" };
const LIST = { type: "array", items: STRING };
const having = (properties, more = {}) => ({ type: "object", properties, ...more });
const CLOSED = having({ x: STRING, y: STRING }, { additionalProperties: false });
const TEXTS = ["/a/1", "/b/1", "/c"];
const VALUES = [
  undefined,
  null,
  1,
  true,
  {},
  { x: "/c" },
  [],
  [1],
  ["/a/1", "/b/1"],
  ...TEXTS,
  ...TEXTS.map((each) => [each]),
];
const CALLS = VALUES.flatMap((x) => VALUES.map((y) => JSON.parse(JSON.stringify({ x, y }))));

const FORMS = {
  "a list of types": having({ x: { type: ["string", "null"] } }),
  "text or a list, by type": having({ x: { type: ["string", "array"], items: STRING } }),
  "text or a list, by anyOf": having({ x: { anyOf: [STRING, LIST] } }),
  "an optional list": having({ x: { anyOf: [LIST, { type: "null" }], default: null } }),
  "a list with no items": having({ x: { type: "array" } }),
  "a plain list": having({ x: LIST }),
  "a tuple": having({ x: { type: "array", prefixItems: [STRING], items: STRING } }),
  "no type": having({ x: {} }),
  "oneOf and allOf": having({ x: { oneOf: [STRING, { type: "number" }], allOf: [{ minLength: 3 }] } }),
  "a shared definition": having({ x: { $ref: "#/$defs/P" }, y: { $ref: "#/$defs/P" } }, { $defs: { P: STRING } }),
  "an argument that refers to the judged one": having({ x: STRING, y: { $ref: "#/properties/x" } }),
  "one that refers to its items": having({ x: LIST, y: { $ref: "#/properties/x/items" } }),
  "one that refers to the top": having({ x: STRING, y: { $ref: "#" } }, { additionalProperties: false }),
  "a reference at the top": { $ref: "#/$defs/A", $defs: { A: CLOSED } },
  "a recursive one": {
    $ref: "#/$defs/A",
    $defs: { A: { ...CLOSED, properties: { x: STRING, y: { $ref: "#/$defs/A" } } } },
  },
  "a reference with siblings": { $ref: "#/definitions/A", required: ["y"], definitions: { A: CLOSED } },
  "closed branches": { type: "object", anyOf: [CLOSED, having({ x: LIST }, { additionalProperties: false })] },
  "allOf at the top": { allOf: [{ $ref: "#/$defs/A" }], $defs: { A: CLOSED } },
  "no properties": { type: "object", required: ["x"] },
  "a limit on names": having({ x: STRING }, { propertyNames: { maxLength: 1 } }),
  "a pattern of names": having({ x: STRING }, { patternProperties: { "^[ay]": { type: "number" } } }),
};

describe.each(Object.entries(FORMS))("%s", (_, schema) => {
  const byServer = compiled(schema);

  test.each([[grantsOf({ under: "/a" })], [grantsOf({ under: "/a" }, { in: ["/b/1", 1] })]])(
    "with conditions %#",
    (grants) => {
      const byCopy = compiled(edited(schema, (tool) => withConditions(tool, grants)));
      const runs = (call) => byServer(call) && judgeArguments(grants, JSON.stringify(call)).result === "allowed";
      expect(CALLS.filter((call) => byCopy(call))).toEqual(CALLS.filter(runs));
      expect(CALLS.some(runs)).toBe(true);
    },
  );

  test("with the gate's own arguments", () => {
    const byCopy = compiled(edited(schema, withAsking));
    for (const own of [{}, { approvalId: "a", approvalReason: "b" }]) {
      expect(CALLS.filter((call) => byCopy({ ...call, ...own }))).toEqual(CALLS.filter((call) => byServer(call)));
    }
    expect(byCopy({ x: "/c", y: { x: "/c", approvalId: "a" } })).toBe(
      byServer({ x: "/c", y: { x: "/c", approvalId: "a" } }),
    );
  });
});

test.each([
  undefined,
  null,
  true,
  { maxProperties: 0 },
  { required: ["approvalId"], properties: { approvalId: STRING } },
])("the schema %j takes a call with approvalId, and one without", (schema) => {
  const copy = edited(schema, (tool) => withApprovalId(tool, "s"));
  expect([{ approvalId: "a" }, {}, { approvalId: 1 }].map((call) => compiled(copy)(call))).toEqual([true, true, false]);
});

test("a keyword that another counts on stays as it is", () => {
  const copyOf = (x, condition) =>
    edited(having({ x }), (tool) => withConditions(tool, grantsOf(condition))).properties.x;
  const named = { ...STRING, enum: ["a", "b"], enumNames: ["A", "B"] };
  expect(copyOf(named, { in: ["b"] })).toMatchObject({ ...named, allOf: [{ enum: ["b"] }] });
  const draft4 = { type: "number", maximum: 10, exclusiveMaximum: true };
  expect(copyOf(draft4, { max: 5 })).toMatchObject({ ...draft4, allOf: [{ maximum: 5 }] });
});

test("a schema whose parts refer to each other by anchors is left to the words", () => {
  const schema = having({ x: { ...STRING, $anchor: "path" }, y: { $ref: "#path" } });
  expect(edited(schema, (tool) => withConditions(tool, grantsOf({ under: "/a" })))).toEqual(schema);
});

test("references in a circle come to an end", () => {
  const schema = { allOf: [{ $ref: "#" }, { $ref: "#" }], properties: { x: { $ref: "#/properties/x" } } };
  const copy = edited(schema, (tool) => withAsking(withConditions(tool, grantsOf({ under: "/a" }))));
  expect(Object.keys(copy.properties)).toEqual(["x", "approvalReason", "approvalId"]);
});

test("the pattern for under is the gate's own rule", () => {
  const grants = grantsOf({ under: "/a" });
  const byCopy = compiled(edited(having({ x: STRING }), (tool) => withConditions(tool, grants)));
  const paths = fc.array(fc.constantFrom(..."//..$%~*{[ 'ab\t"), { maxLength: 6 }).map((all) => `/a/${all.join("")}`);
  for (const x of fc.sample(paths, { seed: 1, numRuns: 3000 })) {
    expect(byCopy({ x }), x).toBe(judgeArguments(grants, JSON.stringify({ x })).result === "allowed");
  }
});
