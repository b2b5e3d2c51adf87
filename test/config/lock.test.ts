import fc from "fast-check";
import { expect, test } from "vitest";
import { byName, lockText, parseLock } from "../../src/config/lock.js";
import { isListedAs, isSameJson } from "../../src/mcp/tool-definition.js";
import { tool } from "../support/tool-server.js";

const textOf = (...tools) => lockText(new Map([["files", { tools: byName(tools), modern: new Map() }]]));
const toolsIn = (text) => [...parseLock(text, "waybill.lock").get("files").tools.values()];

test("any definition comes back as it was, also from a file as people save it, and nothing in the file is invisible", () => {
  const unit = fc.constantFrom(
    ..."\n\n\r\t  a#:-'\"\\|>&*!{<\u001b\u0085\u00a0\u202e\u2028\ufeff\ufe0f",
    "\ud800",
    "\u{e0041}",
    "...",
    "---",
  );
  const text = fc.oneof(
    fc.string({ unit, maxLength: 60, size: "max" }),
    fc.constantFrom("__proto__", "<<", "1", "null", ""),
  );
  const fields = fc.array(fc.tuple(text, fc.oneof(text, fc.jsonValue({ maxDepth: 2 }))), { maxLength: 4 });
  const property = fc.property(text, fields, (name, entries) => {
    const definition = { name, inputSchema: Object.fromEntries(entries) };
    const written = textOf(definition);
    expect(written).not.toMatch(/(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}]/u);
    for (const saved of [written, written.replaceAll("\n", "\r\n")]) {
      expect(isSameJson(toolsIn(saved), [definition]), saved).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("one changed sentence is one changed line, whatever the order of tools and keys", () => {
  const before = textOf(tool("a", { description: "One.\nTwo.\nThree." }), tool("b")).split("\n");
  const after = textOf(tool("b"), { description: "", ...tool("a", { description: "One.\n2.\nThree." }) }).split("\n");
  expect(after.filter((line, index) => line !== before[index])).toEqual(["          2."]);
});

test("no start of a lock is a lock", () => {
  const text = textOf(tool("a"), tool("b")).trimEnd();
  for (let length = 0; length < text.length; length++) {
    expect(() => parseLock(text.slice(0, length), "waybill.lock")).toThrow(
      /waybill.lock: not a lock file .*tools update/,
    );
  }
});

test.each([
  ["title", "2025-03-26", true],
  ["title", "none", true],
  ["title", "2025-06-18", false],
  ["annotations", "2025-03-26", false],
  ["execution", "2026-07-28", true],
  ["description", "none", false],
])("a list may lack %s for a client of %s: %s", (field, version, isSame) => {
  const { [field]: _, ...listed } = tool("a");
  expect(isListedAs(tool("a", { [field]: "x" }), listed, version)).toBe(isSame);
});
