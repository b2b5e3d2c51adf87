import { expect, test } from "vitest";
import { parseTable, runExpectation } from "../../src/access/test-table.js";
import { parseConfig } from "../../src/config/load.js";

const config = parseConfig(
  `publicUrl: https://gw.example
auth: { issuer: "https://id.example", jwks: "https://id.example/k" }
gate: {}
approvals: {}
mcp:
  servers:
    files: { tools: { get: read, both: read, purge: { approval: { role: boss } } }, prompts: [both] }
a2a: { agents: { weather: {} } }
access:
  admins: { who: { roles: admin }, mcp: { files: write } }
  readers: { who: anyone, mcp: { files: [get, both] }, a2a: { weather: read } }
`,
  "w.yaml",
);
const passes = (text) => parseTable(config, text, "t.yaml").map((each) => runExpectation(config, each).passed);

test.each([
  ["{ claims: {}, allowed: [files/get, weather/GetTask], denied: [weather/SendMessage] }", [true, true, true]],
  ["{ claims: {}, denied: [files/get] }", [false]],
  ["{ claims: none, allowed: [files/get], denied: [files/get] }", [false, true]],
  ["{ claims: { roles: admin }, allowed: [files/purge], needsApproval: [files/purge] }", [false, true]],
  ["{ claims: {}, needsApproval: [files/purge, files/get] }", [false, false]],
  ["{ claims: {}, allowed: [{ call: files/get, rule: admins }, { call: files/get, rule: readers }] }", [false, true]],
  ["{ claims: {}, allowed: [{ call: files/both, kind: tool }, { call: files/both, kind: prompt }] }", [true, false]],
])("%s", (row, expected) => expect(passes(`- ${row}`)).toEqual(expected));

test("a byte order mark and CRLF change nothing", () => {
  expect(passes("\ufeff# the readers\r\n- claims: {}\r\n  allowed:\r\n    - files/get\r\n")).toEqual([true]);
});

test.each([
  ["# nothing yet", "write a list of callers"],
  ["[]", "write a list of callers"],
  ["- { claims: {} }", "list its calls under one of"],
  ["- { claims: {}, denied: [] }", "list at least one call"],
  ["- { denied: [files/get] }", "write a token's payload"],
  ["- { claims: {}, deny: [files/get] }", "unknown key"],
  ["- { claims: {}, denied: [files] }", "write a call such as"],
  ["- { claims: {}, denied: [file/get] }", "did you mean files?"],
  ["- claims: {}\n  denied:\n    - files/purg", /t\.yaml:3: .*did you mean purge\?/],
  ["- { claims: {}, denied: [weather/message/send] }", "lists no tool, prompt or method"],
  ["- { claims: {}, denied: [files/both] }", "names several things"],
  ["- { claims: {}, denied: [{ call: files/get, protocol: a2a }] }", "another kind or protocol"],
  ["- { claims: {}, allowed: [{ call: files/get, rule: reader }] }", "did you mean readers?"],
  ["- { claims: {}, denied: [{ call: files/get, rule: readers }] }", "a denied call has no rule"],
  ["- { claims: {}, denied: [{ call: files/ping, arguments: {} }] }", "only a tool has arguments"],
])("refuses %j", (text, words) => expect(() => passes(text)).toThrow(words));
