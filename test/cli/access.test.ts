import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, scratchFile, scratchPath } from "../harness/processes.js";
import { waybill } from "../support/cli.js";

const TEAMS = `${ROOT}envoy/examples/three-teams.yaml`;
const AUTH = 'publicUrl: https://gw.example\nauth: { issuer: "https://id.example", jwks: "https://id.example/k" }\n';
const SERVER = "mcp: { servers: { files: { tools: { get: read, put: write, purge: write } } } }\ngate: {}\n";
const TWO_RULES = `${AUTH}${SERVER}access:
  readers: { who: { roles: reader }, mcp: { files: read } }
  writers: { who: { roles: writer }, mcp: { files: [get, { put: { path: { under: /tmp } } }] } }
`;

const saved = (text: string): string => scratchFile("file.yaml", text);

describe("waybill access", () => {
  const access = (config, ...args) => waybill(["access", "--config", saved(config), ...args]);

  test("shows each rule, and what nobody may call", async () => {
    expect(await access(TWO_RULES)).toMatchObject({
      code: 0,
      stdout: `Rule readers, for callers with roles "reader"
  mcp files  1 of 3 tools: get
             all read methods

Rule writers, for callers with roles "writer"
  mcp files  2 of 3 tools: get, put
             put: path must be an absolute path under /tmp (with no .. segment or backslash)

Nobody may call
  mcp files  1 of 3 tools: purge
             all write methods
`,
    });
  });

  test("keeps a large config short and narrow", async () => {
    const lines = (await waybill(["access", "--config", TEAMS])).stdout.split("\n");
    expect(lines).toContainEqual(expect.stringMatching(/^ {2}mcp files +all 14 tools$/));
    expect(lines.length).toBeLessThan(80);
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(100);
  });

  test("--claims adds up a caller's rules, and names the one that decides", async () => {
    const claims = ["--claims", '{"roles":["reader","writer"]}'];
    expect((await access(TWO_RULES, ...claims)).stdout).toMatch(/rules readers, writers\n.*2 of 3 tools: get, put\n/);
    expect(JSON.parse((await access(TWO_RULES, ...claims, "--json")).stdout)).toMatchObject({
      enforced: true,
      allowed: [
        { rule: "readers", who: { roles: ["reader"] }, name: "files", tools: ["get"] },
        { rule: "writers", tools: ["put"], conditions: { put: { path: { under: "/tmp" } } } },
      ],
      denied: [{ name: "files", tools: ["purge"] }],
    });
  });

  test.each([
    [["--name", "files/get"], /^Rule readers.*\n.*get\n\nRule writers.*\n.*get\n$/],
    [["--name", "files/resources/read"], /^Rule readers.*\n.*resources\/read\n$/],
    [["--name", "files/purge"], /^Nobody may call\n.*purge\n$/],
    [["--name", "files/put", "--claims", '{"roles":"reader"}'], /^This caller may not call\n.*put\n$/],
    [["--claims", "{}"], /^No rule grants this caller anything/],
  ])("%j", async (args, expected) => expect((await access(TWO_RULES, ...args)).stdout).toMatch(expected));

  test.each([
    [SERVER, "no auth"],
    [AUTH + SERVER, "any verified caller may call anything"],
    [TWO_RULES.replace("auth: {", "auth: { mode: observe,"), "only logged"],
  ])("says first when nothing is denied: %#", async (config, words) => {
    expect((await access(config)).stdout.split("\n")[0]).toContain(words);
  });

  test.each([
    [["--name", "file/get"], 1, "did you mean files?"],
    [["--name", "files/purg"], 1, "did you mean purge?"],
    [["--claims", "[\u001b[2J]"], 2, "'[\\u{1b}[2J]' is invalid. Write a token's payload"],
  ])("refuses %j", async (args, code, words) => {
    expect(await access(TWO_RULES, ...args)).toMatchObject({
      code,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  });
});

describe("waybill access diff", () => {
  const diff = (was, now, ...args) => waybill(["access", "diff", saved(was), saved(now), ...args]);
  const RELABELLED = TWO_RULES.replace("get: read", "get: write").replace("purge: write", "purge: read");

  test("tells gains and losses with their causes, and exits 1", async () => {
    expect(await diff(TWO_RULES, RELABELLED)).toMatchObject({
      code: 1,
      stdout: `The new config grants more.

Gained
+ Rule readers, for callers with roles "reader"
+   mcp files  1 of 3 tools: purge
+              purge: listed as read; before, as write

Lost
- Rule readers, for callers with roles "reader"
-   mcp files  1 of 3 tools: get
-              get: listed as read; now, as write
`,
    });
  });

  test("--json", async () => {
    expect(JSON.parse((await diff(TWO_RULES, RELABELLED, "--json")).stdout)).toMatchObject({
      grantsMore: true,
      gained: { settings: [], grants: [{ rule: "readers", name: "files", tools: ["purge"] }] },
      lost: { grants: [{ tools: ["get"] }] },
    });
  });

  test.each([
    [`\ufeff${TWO_RULES.replaceAll("\n", "\r\n")}`, 0, "The new config grants the same.\n"],
    [TWO_RULES.replace("[get, ", "["), 0, expect.stringContaining("grants less")],
    [TWO_RULES.replace("[get, ", "[gett, "), 2, ""],
  ])("exit codes: %#", async (now, code, stdout) => expect(await diff(TWO_RULES, now)).toMatchObject({ code, stdout }));

  test("a copy in another folder names the same key file", async () => {
    const text = TWO_RULES.replace("https://id.example/k", "keys.json");
    const copy = join(scratchPath("elsewhere"), "old.yaml");
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, text);
    expect(await waybill(["access", "diff", copy, saved(text)])).toMatchObject({ code: 0 });
  });

  test("in Markdown, a config's text stays inside the code block", async () => {
    const text = JSON.stringify(`\n\`\`\`\r# @all \u001b[2J\u202e${" ```".repeat(60)}`);
    const now = TWO_RULES.replace("roles: writer", `${text}: ${text}`).replace("path: {", `${text}: {`);
    const { stdout } = await diff(TWO_RULES, now, "--format", "markdown");
    expect(stdout).toContain("@all");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    expect(stdout.split("\n").filter((line) => /^[^+-]/.test(line))).toEqual([
      "### The new config grants more.",
      ...["#### Gained", "```diff", "```"],
      ...["#### Lost", "```diff", "```"],
    ]);
  });
});

describe("waybill access test", () => {
  const run = (table, ...args) => waybill(["access", "test", saved(table), "--config", saved(TWO_RULES), ...args]);
  const WRONG = `- name: "a\\nreader\\e[2J"
  claims: { roles: reader }
  allowed: [files/get, files/put]
- claims: { roles: writer }
  allowed:
    - { call: files/put, arguments: { path: /etc } }
`;

  test("the table of the three teams passes", async () => {
    const table = TEAMS.replace(".yaml", ".test.yaml");
    const result = await waybill(["access", "test", table], { env: { WAYBILL_CONFIG: TEAMS } });
    expect(result).toEqual({ code: 0, stdout: "32 passed, 0 failed\n", stderr: "" });
  });

  test("explains each failure", async () => {
    const { code, stdout } = await run(WRONG);
    expect(code).toBe(1);
    expect(stdout.replaceAll(/^\S*file\.yaml/gm, "FILE")).toBe(`FILE:3: 0.allowed.1: files/put
  caller:    a\\nreader\\u{1b}[2J, with {"roles":"reader"}
  expected:  allowed
  got:       denied
  because:   the rule writers grants it, but the token lacks roles "writer"

FILE:6: 1.allowed.0: files/put
  caller:    {"roles":"writer"}
  arguments: {"path":"/etc"}
  expected:  allowed
  got:       denied
  because:   under the rule writers, path must be an absolute path under /tmp (with no .. segment or backslash), but it is not

1 passed, 2 failed
`);
  });

  test("--json", async () => {
    const failure = { call: "files/put", expected: { result: "allowed" }, got: { result: "denied" } };
    const report = JSON.parse((await run(WRONG, "--json")).stdout);
    expect(report).toMatchObject({ passed: 1, failed: 2, failures: [failure, failure] });
  });

  test.each([
    ["", [], "write a list of callers"],
    [WRONG, ["--claims", "{}"], "takes no --claims"],
  ])("an error is not a failure: %#", async (table, args, words) => {
    expect(await run(table, ...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(words) });
  });
});

describe("waybill explain --claims", () => {
  const put = (path) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"put","arguments":${path}}}`;
  const explain = (config, input, ...args) =>
    waybill(["explain", "/mcp/files", "-c", saved(config), "--claims", '{"roles":"writer"}', ...args], { input });

  test.each([
    [put('{"path":"/tmp/a"}'), 0, "access: allowed, by the rule writers"],
    [put('{"path":"/etc","path":"/tmp/a"}'), 1, "appears twice"],
    [put("{}").replace("put", "unheard_of"), 1, "access: denied\n  it is labelled other"],
  ])("%s", async (body, code, words) => {
    expect(await explain(TWO_RULES, body)).toMatchObject({ code, stdout: expect.stringContaining(words) });
  });

  test("a denial that is only observed does not fail", async () => {
    const { code, stdout } = await explain(TWO_RULES.replace("auth: {", "auth: { mode: observe,"), put("{}"), "--json");
    expect(code).toBe(0);
    expect(JSON.parse(stdout).access).toMatchObject({ result: "denied", enforced: false });
  });

  test("needs a config", async () => {
    expect(await waybill(["explain", "/mcp/files", "--claims", "{}"])).toMatchObject({ code: 2, stdout: "" });
  });
});
