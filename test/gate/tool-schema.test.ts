// The caller's copy of a tool states its conditions. Ajv says what the schema then accepts.
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeArguments } from "../../src/access/conditions.js";
import type { Condition } from "../../src/config/policy.js";
import { matchesPattern } from "../../src/gate/mcp/lists/patterns.js";
import { withConditions } from "../../src/gate/mcp/lists/tool.js";

const ajv = new Ajv2020({ strict: false });
const grantsOf = (...each: Record<string, Condition>[]) =>
  each.map((conditions) => ({ rule: "r", conditions: new Map(Object.entries(conditions)) }));
const toolWith = (properties, more = {}) => ({ name: "t", inputSchema: { type: "object", properties, ...more } });
const stated = (tool, grants) => JSON.parse(withConditions(JSON.stringify(tool), grants));

const joined = (...parts: string[]) => fc.array(fc.constantFrom(...parts), { maxLength: 5 }).map((all) => all.join(""));
const path = fc
  .tuple(fc.constantFrom("/a.b", "/a.b/", "/axb", "/", ""), joined("/", ".", "..", "c", "\\", "\0", "\n"))
  .map((parts) => parts.join(""));
const word = joined("a", "b", "1", "-", "\r", "\n", "🙂");
const number = fc.integer({ min: -2, max: 12 });
const STRING = { type: "string" };

test.each([
  [STRING, [{ under: "/a.b" }], path],
  [STRING, [{ under: "" }], path],
  [STRING, [{ under: "/a.b" }, { under: "/axb" }], path],
  [{ ...STRING, pattern: "c" }, [{ under: "/a.b", matches: "[^\\n]*" }], path],
  [{ type: "array", items: STRING }, [{ under: "/a.b" }], fc.array(path, { maxLength: 2 })],
  [STRING, [{ matches: "a|b.\\d?" }], word],
  [{ ...STRING, enum: ["a", "b"] }, [{ in: ["b", "1"] }], word],
  [STRING, [{ in: ["a"] }, { in: ["b"] }], word],
  [{ type: "integer", minimum: 3, maximum: 11 }, [{ min: 1, max: 9 }], number],
  [{ type: "integer" }, [{ max: 1 }, { min: 9 }], number],
])("%j with %j accepts just what the server and the gate both accept", (property, alternatives, values) => {
  const tool = toolWith({ x: property });
  const grants = grantsOf(...alternatives.map((x) => ({ x })));
  const [byServer, byCopy] = [tool, stated(tool, grants)].map(({ inputSchema }) => ajv.compile(inputSchema));
  const verdicts = new Set();
  for (const x of [undefined, ...fc.sample(values, { seed: 1, numRuns: 1000 })]) {
    const isAccepted = byServer({ x }) && judgeArguments(grants, JSON.stringify({ x })).result === "allowed";
    expect(byCopy({ x }), JSON.stringify(x)).toBe(isAccepted);
    verdicts.add(isAccepted);
  }
  expect(verdicts.size).toBe(2);
});

test("the descriptions say it in words, and a default that would fail is gone", () => {
  const tool = {
    ...toolWith({ n: { type: "integer", default: 50, description: "How many." } }),
    description: "Lists.",
  };
  expect(stated(tool, grantsOf({ n: { max: 10 } }))).toEqual({
    name: "t",
    description: "Lists.\n\nThe gateway lets you call this only on conditions: n must be a number of at most 10.",
    inputSchema: {
      type: "object",
      properties: {
        n: {
          type: "integer",
          maximum: 10,
          description: "How many.\n\nFor you, each value must be a number of at most 10.",
        },
      },
      required: ["n"],
    },
  });
});

test.each([
  [
    "rules that judge different arguments",
    grantsOf({ a: { in: ["x"] } }, { b: { in: ["y"] } }),
    'a must be "x"; or else b must be "y"',
  ],
  ["an argument that the server does not declare", grantsOf({ c: { in: ["z"] } }), 'c must be "z"'],
])("%s are left to the description", (_, grants, words) => {
  const tool = toolWith({ a: STRING, b: STRING }, { additionalProperties: false });
  expect(stated(tool, grants)).toEqual({ ...tool, description: expect.stringContaining(words) });
});

test.each([undefined, null, true, { properties: [], required: 1 }, { properties: { x: true } }])(
  "the schema %j stays as it is",
  (inputSchema) => {
    expect(stated({ name: "t", inputSchema }, grantsOf({ x: { min: 1 } })).inputSchema).toEqual(inputSchema);
  },
);

test("the server's own numbers keep their digits", () => {
  const tool = '{"inputSchema":{"properties":{"x":{"type":"integer","maximum":9223372036854775807}}}}';
  expect(withConditions(tool, grantsOf({ x: { min: 1 } }))).toContain('"maximum":9223372036854775807,"minimum":1');
});

test.each(["(?i)a", "\\pL", "[[:alpha:]]", "\\s", "a\\z", "\\Qa\\E", "(?P<n>a)", "a{01}", "[]a]"])(
  "the RE2 pattern %s has no form in JSON Schema",
  (pattern) => expect(matchesPattern(pattern)).toBeUndefined(),
);
