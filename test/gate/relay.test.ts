import fc from "fast-check";
import { expect, test } from "vitest";
import { Outline } from "../../src/envelope/outline.js";
import { BodyBudget } from "../../src/extproc/body-budget.js";
import { Relay } from "../../src/gate/reply/relay.js";

const SSE = new Map([["content-type", "text/event-stream; charset=utf-8"]]);

function splitAt(bytes, cuts) {
  const offsets = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return offsets.slice(1).map((end, index) => bytes.subarray(offsets[index], end));
}

async function relayed(headers, chunks, reading = {}) {
  const [judged, out] = [[], []];
  const judge = async ({ value }) => void judged.push(value);
  const relay = new Relay(headers, { limit: 65_536, judge, ...reading }, new BodyBudget(() => 0));
  for (const [index, chunk] of chunks.entries())
    out.push((await relay.pass(chunk, index === chunks.length - 1)) ?? chunk);
  return { judged, out: out.map((bytes) => Buffer.from(bytes)) };
}

const json = fc
  .dictionary(fc.string({ unit: "grapheme" }), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((value) => JSON.parse(JSON.stringify(value)));
const cuts = fc.array(fc.nat(), { maxLength: 12 });

test("an event stream passes byte for byte, and each event is judged, in any spelling and at any split", async () => {
  const extra = fc.subarray([": data: {}", "event: message", "id: 7", "retry: 1", "datax: 1", "nocolon"]);
  const event = fc.record({
    value: json,
    indent: fc.constantFrom(0, 1),
    space: fc.constantFrom("", " "),
    before: extra,
    after: extra,
  });
  const stream = fc.record({
    events: fc.array(event, { maxLength: 4 }),
    eol: fc.constantFrom("\n", "\r\n", "\r"),
    mark: fc.constantFrom("", "\ufeff"),
  });
  const property = fc.asyncProperty(stream, cuts, async ({ events, eol, mark }, at) => {
    const lines = events.flatMap(({ value, indent, space, before, after }) => [
      ...[
        ...before,
        ...JSON.stringify(value, null, indent)
          .split("\n")
          .map((line) => `data:${space}${line}`),
        ...after,
        "",
      ],
      ...["data:", ""],
    ]);
    const bytes = Buffer.from(mark + lines.map((line) => line + eol).join(""));
    const { judged, out } = await relayed(SSE, splitAt(bytes, at));
    expect(judged).toEqual(events.map(({ value }) => value));
    expect(Buffer.concat(out)).toEqual(bytes);
  });
  await fc.assert(property, { numRuns: 1000 });
});

test("a JSON reply is judged before any of it passes, at any split", async () => {
  const property = fc.asyncProperty(json, cuts, async (value, at) => {
    const bytes = Buffer.from(JSON.stringify(value, null, 1));
    const { judged, out } = await relayed(new Map(), splitAt(bytes, at));
    expect([judged, out.filter(({ length }) => length > 0)]).toEqual([[value], [bytes]]);
  });
  await fc.assert(property, { numRuns: 500 });
});

test("an event leaves with the chunk that completes it, and a comment at once", async () => {
  const chunks = [": ping\n", "data: {", "}\n\ndata: [", "]"].map((text) => Buffer.from(text));
  const { judged, out } = await relayed(SSE, chunks);
  expect([judged, out.map(String)]).toEqual([
    [{}, []],
    [": ping\n", "", "data: {}\n\n", "data: []"],
  ]);
});

test("a withheld event becomes an error event, after those before it, and nothing follows", async () => {
  const judge = async ({ value }) => (value.bad ? Promise.reject(new Error("withheld")) : undefined);
  const relay = new Relay(SSE, { limit: 100, judge }, new BodyBudget(() => 0));
  await expect(relay.pass(Buffer.from('data: {}\n\ndata: {"bad":1}\n\ndata: {}\n\n'), false)).rejects.toThrow(
    "withheld",
  );
  expect(String(relay.endWith("E"))).toBe("data: {}\n\nevent: error\ndata: E\n\n");
  expect([await relay.pass(Buffer.from("data: {}\n\n"), false), relay.isClear]).toEqual([new Uint8Array(), false]);
});

test("a large event is not held, and its id is found after its payload", async () => {
  const bytes = Buffer.from(
    `data: ${JSON.stringify({ task: { artifacts: ["}".repeat(5000)], note: '"'.repeat(5000), id: "t" } })}\n\n`,
  );
  const { judged, out } = await relayed(SSE, splitAt(bytes, [9000, 12_000]), { keep: new Set(["task"]), limit: 8000 });
  expect([judged, out.map(({ length }) => length)]).toEqual([
    [{ task: { artifacts: null, note: "", id: "t" } }],
    [9000, 3000, bytes.length - 12_000],
  ]);
});

test("an outline is the document less its other containers", () => {
  const name = fc.constantFrom("keep", "drop", '"{');
  const { tree } = fc.letrec((tie) => ({
    tree: fc.dictionary(name, fc.oneof({ maxDepth: 3 }, fc.string(), fc.integer(), fc.constant(["]"]), tie("tree"))),
  }));
  const strings = (object) => Object.fromEntries(Object.entries(object).filter(([, each]) => typeof each === "string"));
  const pruned = (key, value) => (typeof value === "object" && key !== "keep" && key !== "" ? null : value);
  const property = fc.property(tree, cuts, (value, at) => {
    const outline = new Outline(65_536, new Set(["keep"]));
    for (const chunk of splitAt(Buffer.from(JSON.stringify(value, null, 2)), at)) {
      outline.push(chunk);
      if (!outline.isEmpty)
        expect(JSON.parse(JSON.stringify(value, pruned))).toMatchObject(strings(JSON.parse(outline.textSoFar())));
    }
    expect([outline.isComplete, outline.text()]).toEqual([true, JSON.stringify(value, pruned)]);
  });
  fc.assert(property, { numRuns: 1000 });
});

test("replies that are held whole share a bound", async () => {
  const budget = new BodyBudget(() => 150_000);
  const [first, second, third] = [1, 2, 3].map(
    () => new Relay(new Map(), { limit: 1_000_000, judge: async () => {} }, budget),
  );
  const start = Buffer.from(`["${"x".repeat(100_000)}`);
  await first.pass(start, false);
  await expect(second.pass(start, false)).rejects.toMatchObject({ failure: { reason: "overloaded" } });
  first.close();
  await third.pass(start, false);
  await third.pass(Buffer.from('"]'), true);
  expect(budget.held).toBe(0);
});
