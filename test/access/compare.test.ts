import { expect, test } from "vitest";
import { type AccessChanges, gainsOf, lossesOf } from "../../src/access/compare.js";
import { parseConfig } from "../../src/config/load.js";

const AUTH = 'auth: { issuer: "https://id.example", jwks: "https://id.example/k" }\n';
const OPEN = `publicUrl: https://gw.example
gate: {}
mcp:
  servers:
    files:
      url: http://files/mcp
      tools: { get: read, put: write, move: write }
    vault: { url: "http://vault/mcp", credential: { env: KEY }, tools: [open] }
`;
const RULES = `access:
  admins: { who: { roles: admin }, mcp: { files: write } }
  staff: { who: { roles: [dev, ops], org: acme }, mcp: { files: read } }
  bots: { who: { sub: bot }, mcp: { files: [{ put: { path: { under: /t/u }, name: { matches: "a+" } } }] } }
`;
const LIMITS = "limits: [{ mcp: files, per: caller, rate: 60/min }]\n";
const WHOLE = `${OPEN}${AUTH}${RULES}${LIMITS}approvals: {}\n`;
const load = (text) => parseConfig(text, "w.yaml");

function brief({ settings, grants }: AccessChanges): string[] {
  const tools = (items) => items.filter(({ kind }) => kind === "tool").map(({ name }) => name);
  return [
    ...settings.map(({ key }) => key),
    ...grants.map(({ rule, who, items }) => `${rule} (${who.map(({ values }) => values.join("|"))}): ${tools(items)}`),
  ];
}

function changes(from: string, to: string) {
  expect(WHOLE).toContain(from);
  const was = load(WHOLE);
  const now = load(WHOLE.replace(from, to));
  return { gained: brief(gainsOf(was, now)), lost: brief(lossesOf(was, now)) };
}

test.each([
  ["move: write", "move: read", ["staff (dev|ops,acme): move"]],
  ["move: write", "move: write, wipe: write", ["admins (admin): wipe"]],
  ["[dev, ops]", "[dev, ops, qa]", ["staff (qa,acme): get"]],
  [", org: acme", "", ["staff (dev|ops): get"]],
  ["under: /t/u", "under: /t", ["bots (bot): put"]],
  [', name: { matches: "a+" }', "", ["bots (bot): put"]],
  [RULES, "", ["access"]],
  ["auth: {", "auth: { mode: observe,", ["auth.mode"]],
  [LIMITS, "", ["limits"]],
  ["60/min", "3600/h", ["limits"]],
  ["{ mcp: files, per", "{ mcp: files, tool: put, per", ["limits"]],
  ["http://files/mcp", "http://files/mcp\n      forwardToken: true", ["mcp.servers.files.forwardToken"]],
])("%j to %j is a gain, and the way back a loss", (from, to, gained) => {
  expect(changes(from, to).gained).toEqual(gained);
  expect(brief(lossesOf(load(WHOLE.replace(from, to)), load(WHOLE)))).toEqual(gained);
});

test.each([
  ["https://id.example/k", "https://id.example/other", "auth.jwks"],
  ["gw.example", "gw2.example", "publicUrl"],
  ["http://vault/mcp", "http://elsewhere/mcp", "mcp.servers.vault.url"],
  ["env: KEY", "env: ROOT_KEY", "mcp.servers.vault.credential"],
  ["http://files/mcp", "http://files/", "mcp.servers.files.url"],
  ['"a+"', '"aa*"', "bots (bot): put"],
])("%j to %j may be a gain, so it counts as one", (from, to, key) => expect(changes(from, to).gained).toContain(key));

test("a removed approval is a gain, unless the tool leaves with it", () => {
  const guarded = load(WHOLE.replace("move: write", "move: { approval: { role: boss } }"));
  expect(brief(gainsOf(guarded, load(WHOLE)))).toEqual(["mcp.servers.files.tools.move.approval"]);
  expect(brief(gainsOf(guarded, load(WHOLE.replace(", move: write", ""))))).toEqual([]);
});

test("removing auth is a gain, and adding rules is none", () => {
  expect(brief(gainsOf(load(OPEN + AUTH), load(OPEN)))).toEqual(["auth"]);
  expect(brief(gainsOf(load(OPEN + AUTH), load(OPEN + AUTH + RULES)))).toEqual([]);
});

test.each([
  ["a rule is renamed", "staff:", "team:"],
  [
    "a rule is split",
    "[dev, ops], org: acme }",
    "dev, org: acme }, mcp: { files: read } }\n  b: { who: { org: acme, roles: ops }",
  ],
  ["a rule repeats another", "access:\n", "access:\n  few: { who: { roles: admin, org: x }, mcp: { files: [put] } }\n"],
  ["a tool is added that no rule reaches", "[open]", "[open, close]"],
  ["a backend moves", "http://files/mcp", "http://files-2/mcp"],
])("nothing changes when %s", (_, from, to) => expect(changes(from, to)).toEqual({ gained: [], lost: [] }));

test.each([
  ["under: /t/u", "under: /t/u/v"],
  ['{ matches: "a+" }', "{ in: [a, aa] }"],
  ["60/min", "1/s"],
  ["get: read", "get: write"],
])("%j to %j only takes away", (from, to) => {
  expect(changes(from, to)).toEqual({ gained: [], lost: [expect.any(String)] });
});
