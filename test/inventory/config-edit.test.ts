import { expect, test } from "vitest";
import { withAddedEntries } from "../../src/inventory/config-edit.js";

const add = (text) => withAddedEntries(text, "waybill.yaml", ["mcp", "servers"], { b: { url: "u" } });
const WHOLE = "mcp:\n  servers:\n    b:\n      url: u";

test.each([
  ["an empty file", "", WHOLE],
  ["only comments", "# mine\n", `# mine\n${WHOLE}\n`],
  ["no mcp key", "gate: {}   # on\n\n# the end\n", `gate: {}   # on\n${WHOLE}\n\n# the end\n`],
  ["no final line end", "gate: {}", `gate: {}\n${WHOLE}`],
  ["a key with no value", "mcp: # soon\ngate: {}\n", "mcp: # soon\n  servers:\n    b:\n      url: u\ngate: {}\n"],
  ["an empty mapping", "mcp:\n  servers: {} # none\n", "mcp:\n  servers: # none\n    b:\n      url: u\n"],
  [
    "wider indents, and comments on both sides",
    "mcp:\n    servers:\n        a:\n            url: 'x'\n            # of a\n\n# of gate\ngate: {}\n",
    "mcp:\n    servers:\n        a:\n            url: 'x'\n            # of a\n        b:\n          url: u\n\n# of gate\ngate: {}\n",
  ],
  [
    "a last entry with no value",
    "mcp:\n  servers:\n    a:\ngate: {}\n",
    "mcp:\n  servers:\n    a:\n    b:\n      url: u\ngate: {}\n",
  ],
  ["a last value of many lines", "x: |\n  one\n  two\n", `x: |\n  one\n  two\n${WHOLE}\n`],
  ["CRLF and a byte order mark", "\ufeffgate: {}\r\n", `\ufeffgate: {}\r\n${WHOLE.replaceAll("\n", "\r\n")}\r\n`],
  ["document markers", "---\ngate: {}\n...\n", `---\ngate: {}\n${WHOLE}\n...\n`],
  ["braces", "mcp: { servers: { a: {url: x}, } }\n", "mcp: { servers: { a: {url: x}, b: { url: u }, } }\n"],
  ["empty braces inside braces", "mcp: { servers: {} }\n", "mcp: { servers: {b: { url: u }} }\n"],
  ["JSON", '{\n  "gate": {}\n}\n', '{\n  "gate": {}, "mcp":{"servers":{"b":{"url":"u"}}}\n}\n'],
])("a file with %s keeps every character", (_, before, after) => expect(add(before)).toBe(after));

test.each([
  ["tools: [a] # mine\n", 'tools: [a, "b, c"] # mine\n'],
  ["tools:\n- a\nx: 1\n", "tools:\n- a\n- b, c\nx: 1\n"],
])("a list of tools stays a list: %j", (before, after) => {
  expect(withAddedEntries(before, "waybill.yaml", ["tools"], { "b, c": "write" })).toBe(after);
});

test.each(["a: b", "#x", "*x", "&x", "- x", "null", "1", "{", "'", '"', "? x", "!x", " x "])(
  "the name %j stays a name",
  (name) => {
    for (const text of ["tools: { a: read }\n", "tools:\n  a: read\n"]) {
      expect(() => withAddedEntries(text, "waybill.yaml", ["tools"], { [name]: "write" })).not.toThrow();
    }
  },
);

test.each(["a", "b"])("a value that an anchor shares is left to a person, at %s", (key) => {
  const edit = () => withAddedEntries("a: &shared { x: read }\nb: *shared\n", "waybill.yaml", [key], { y: "write" });
  expect(edit).toThrow(/nothing was written[\s\S]*\n {2}y: write/);
});
