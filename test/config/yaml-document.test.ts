// Reading long blocks one at a time must give what the parser gives for the whole text.
import fc from "fast-check";
import { expect, test } from "vitest";
import { LineCounter, parseDocument, visit } from "yaml";
import { parseYaml } from "../../src/config/yaml-document.js";

const many = (line) => Array.from({ length: 18 }, (_, index) => line(index));
const LINES = [
  "first: &word read",
  "servers:",
  "  a:",
  "    tools: &shared",
  ...many((index) => `      tool${index}: *word`),
  "  b:",
  "    tools:",
  "      <<: *shared",
  ...many((index) => `      other${index}: { access: write, audit: [x] } # why`),
  "    url: &late b",
  "names:",
  ...many((index) => `- name${index}`),
  "texts:",
  ...many((index) => `  text${index}: 'one'`),
  "  last: |",
  "    two",
  "end: *late",
];
const ODD_LINES = [
  ...["", "# note", "        # deep note", "---", "...", "%YAML 1.1", "key: value", "- item", "\tkey: 1"],
  ...["      tool3: again", "     askew: 1", "      empty:", "      open: [", '      open: "', "      bare"],
  ...[
    "      word: &word write",
    "      yes: no",
    "      tagged: !!str 1",
    "    set: !!set",
    "    pairs: !!omap",
    "  c: {}",
  ],
];

const edit = fc.record({
  at: fc.nat(LINES.length),
  dropped: fc.nat(2),
  added: fc.subarray(ODD_LINES, { maxLength: 1 }),
});

function edited(edits) {
  const lines = [...LINES];
  for (const { at, dropped, added } of edits) lines.splice(at, dropped, ...added);
  return `${lines.join("\n")}\n`;
}

function readingOf(document, problem, lines) {
  if (problem) return { faultyLine: lines.linePos(problem.pos[0]).line };
  const places = [];
  visit(document, { Node: (_role, { range }) => void places.push(lines.linePos(range[0])) });
  try {
    return { places, value: document.toJS(), printed: String(document) };
  } catch (error) {
    return { places, thrown: error.message };
  }
}

function whole(text) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  return readingOf(document, document.errors[0] ?? document.warnings[0], lineCounter);
}

function inBlocks(text) {
  const lines = new LineCounter();
  const { document, problem } = parseYaml(text, lines);
  return readingOf(document, problem, lines);
}

test("anchors and merges reach into and out of long blocks", () => {
  const { servers, names, texts, end } = inBlocks(edited([])).value;
  expect(servers.b.tools).toMatchObject({ tool17: "read", other17: { access: "write", audit: ["x"] } });
  expect([names.length, texts.last, end]).toEqual([18, "two\n", "b"]);
});

test("a tool that a long list has twice is an error on its own line", () => {
  const text = edited([{ at: 12, dropped: 0, added: ["      tool3: again"] }]);
  expect(inBlocks(text)).toEqual({ faultyLine: 13 });
});

test("an edited text has the same values, places and first faulty line", () => {
  const property = fc.property(fc.array(edit, { maxLength: 3 }).map(edited), (text) => {
    expect(inBlocks(text)).toEqual(whole(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
