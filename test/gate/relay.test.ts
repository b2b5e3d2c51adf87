import fc from "fast-check";
import { expect, test } from "vitest";
import { key } from "../../src/envelope/keys.js";
import { BodyBudget } from "../../src/extproc/body-budget.js";
import { UNREADABLE_REPLY } from "../../src/gate/decision.js";
import { Relay } from "../../src/gate/reply/relay.js";
import { cuts, splitAt } from "../support/chunks.js";

const DEMAND = { holdBytes: 65_536, maxBytes: 1_000_000, text: "withhold" };

function relayFor(reading = {}, budget = new BodyBudget(() => 0), isTypedAsStream = false) {
  const nothing = async () => {};
  const defaults = {
    watched: key("", key("id")),
    demand: DEMAND,
    mayPassEarly: async () => false,
    read: nothing,
    beforePassing: nothing,
  };
  return new Relay({ ...defaults, ...reading }, budget, isTypedAsStream, () => {});
}

/** Stops at the first refusal. */
async function relayed(chunks, reading = {}) {
  const seen = { judged: [], eventIds: [], out: [], refusal: undefined };
  const relay = relayFor({
    read: async (document) => void seen.judged.push(JSON.parse((await document.json()) ?? "null")),
    beforePassing: async (ids) => void seen.eventIds.push(...ids),
    ...reading,
  });
  for (const [index, chunk] of chunks.entries()) {
    const decision = await relay.pass(Buffer.from(chunk), index === chunks.length - 1);
    if (decision?.kind === "refusal") return { ...seen, refusal: decision.failure.reason };
    seen.out.push(Buffer.from(decision?.body ?? chunk));
  }
  return seen;
}

const json = fc
  .dictionary(fc.string({ unit: "grapheme" }), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((value) => JSON.parse(JSON.stringify(value)));

const otherLines = fc.subarray([": data: {}", "event: message", "id: 7", "retry: 1", "event"]);
const stream = fc.record({
  events: fc.array(
    fc.record({
      value: json,
      indent: fc.nat(1),
      space: fc.constantFrom("", " "),
      before: otherLines,
      between: otherLines,
      after: otherLines,
    }),
    { maxLength: 4 },
  ),
  eol: fc.constantFrom("\n", "\r\n", "\r"),
  mark: fc.constantFrom("", "\ufeff"),
});

function bytesOf({ events, eol, mark }) {
  const lines = events.flatMap(({ value, indent, space, before, between, after }) => {
    const [first, ...rest] = JSON.stringify(value, null, indent)
      .split("\n")
      .map((line) => `data:${space}${line}`);
    return [...before, first, ...between, ...rest, ...after, "", "data:", ""];
  });
  return Buffer.from(mark + lines.map((line) => line + eol).join(""));
}

const linesOf = (bytes) =>
  String(bytes)
    .replace("\ufeff", "")
    .split(/\r\n|\r|\n/);

test("an event stream passes byte for byte, and each event is judged, in any spelling and at any split", async () => {
  const property = fc.asyncProperty(stream, cuts, async (sent, at) => {
    const bytes = bytesOf(sent);
    const { judged, eventIds, out } = await relayed(splitAt(bytes, at));
    expect(judged).toEqual(sent.events.map(({ value }) => value));
    expect(eventIds).toEqual(linesOf(bytes).flatMap((line) => (line === "id: 7" ? "7" : [])));
    expect(Buffer.concat(out)).toEqual(bytes);
  });
  await fc.assert(property, { numRuns: 1000 });
});

test("an edited event keeps its other lines, wherever they stand", async () => {
  const isData = (line) => line.startsWith("data:");
  const property = fc.asyncProperty(stream, cuts, async (sent, at) => {
    const { out } = await relayed(splitAt(bytesOf(sent), at), { read: async () => ({ kind: "edit", json: "{}" }) });
    const lines = linesOf(Buffer.concat(out));
    expect(lines.filter((line) => !isData(line))).toEqual(linesOf(bytesOf(sent)).filter((line) => !isData(line)));
    expect(
      lines
        .filter(isData)
        .join("")
        .replaceAll(/data:| /g, ""),
    ).toBe("{}".repeat(sent.events.length));
  });
  await fc.assert(property, { numRuns: 300 });
});

test("a JSON reply is judged before any of it passes, at any split", async () => {
  const property = fc.asyncProperty(json, cuts, async (value, at) => {
    const bytes = Buffer.from(JSON.stringify(value, null, 1));
    const { judged, out } = await relayed(splitAt(bytes, at));
    expect([judged, out.filter(({ length }) => length > 0)]).toEqual([[value], [bytes]]);
  });
  await fc.assert(property, { numRuns: 500 });
});

test("with no demand, any bytes pass as they come", async () => {
  const words = fc.array(fc.constantFrom("data:", "\n", "{", "}", "[", '"', "x", ":", "id", " ", "\0"));
  const property = fc.asyncProperty(words, cuts, async (sent, at) => {
    const chunks = splitAt(Buffer.from(sent.join("")), at);
    expect((await relayed(chunks, { demand: undefined })).out).toEqual(chunks);
  });
  await fc.assert(property, { numRuns: 1000 });
});

test("a document leaves with the chunk that completes it, and a comment at once", async () => {
  const { judged, out } = await relayed([": ping\n", "data: {", "}\n", "\ndata: [", "]"]);
  expect(judged).toEqual([{}, []]);
  expect(out.map(String)).toEqual([": ping\n", "", "data: {}\n", "\n", "data: []"]);
});

test("each of several documents in one body is judged", async () => {
  expect((await relayed(['{"a":1}\n{"b"', ":2}[]"])).judged).toEqual([{ a: 1 }, { b: 2 }, []]);
});

test.each([
  "secret",
  '{"secret"',
  "{} secret",
  "{secret:1}",
  ': hi\n{"secret":1}',
  'data: {"secret"\n\n',
  "data: a {secret}\n\n",
  "datax: secret\n",
])("%j cannot be read, so no more of it passes, at any split", async (text) => {
  const property = fc.asyncProperty(cuts, async (at) => {
    const { out, refusal } = await relayed(splitAt(Buffer.from(text), at));
    expect([refusal, out.join("").includes("s")]).toEqual(["reply_withheld", false]);
  });
  await fc.assert(property, { numRuns: 50 });
});

test.each([
  ['data: {}\n\ndata: {"id":1}\n\ndata: {}\n\n', "data: {}\n\nevent: error\ndata: E\n\n"],
  ['data: {}\ndata: {"id":1}\n\n', "data: {}\n\n\nevent: error\ndata: E\n\n"],
])("a withheld event becomes an error event, after those before it, and nothing follows", async (sent, expected) => {
  const relay = relayFor({ read: async ({ root }) => root.get("id") && UNREADABLE_REPLY });
  expect(await relay.pass(Buffer.from(sent), false)).toBe(UNREADABLE_REPLY);
  expect(String(relay.endWithEvent("error", "E"))).toBe(expected);
  expect([(await relay.pass(Buffer.from("data: {}\n\n"), false)).body, relay.isClear]).toEqual([
    new Uint8Array(),
    false,
  ]);
});

test("a large document is held until it is cleared, and withheld if it never is", async () => {
  const chunks = ['{"a":"', "x".repeat(70_000), '","id":"t","b":"', "x", '"}'];
  const mayPassEarly = async ({ root }) => root.get("id") !== undefined;
  const { judged, out } = await relayed(chunks, { mayPassEarly });
  expect([judged, out.map(({ length }) => length)]).toEqual([[null], [0, 0, 70_022, 1, 2]]);
  expect((await relayed(chunks, { mayPassEarly, demand: { ...DEMAND, maxBytes: 69_000 } })).refusal).toBe(
    "reply_withheld",
  );
});

test("replies that are held share a bound, and one that may pass does so when there is no room", async () => {
  const budget = new BodyBudget(() => 150_000);
  const demand = { ...DEMAND, holdBytes: DEMAND.maxBytes };
  const [first, second, third] = [1, 2, 3].map(() => relayFor({ demand }, budget));
  const start = Buffer.from(`["${"x".repeat(100_000)}`);
  await first.pass(start, false);
  expect(await second.pass(start, false)).toMatchObject({ failure: { reason: "overloaded" } });
  expect(await relayFor({ demand, mayPassEarly: async () => true }, budget).pass(start, false)).toBeUndefined();
  first.close();
  await third.pass(start, false);
  await third.pass(Buffer.from('"]'), true);
  expect(budget.held).toBe(0);
});

test("a stream that is typed as one may have fields that SSE does not define", async () => {
  const relay = relayFor({}, undefined, true);
  expect(await relay.pass(Buffer.from("x-trace: 1\ndata: {}\nfoo: bar\n\n"), true)).toBeUndefined();
});
