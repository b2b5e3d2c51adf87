import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ROOT, scratchPath } from "../harness/processes.js";
import { waybill } from "../support/cli.js";

const TEAMS = `${ROOT}envoy/examples/three-teams.yaml`;
const AUTH = 'publicUrl: https://gw.example\nauth: { issuer: "https://id.example", jwks: "https://id.example/k" }\n';
const SERVER = "mcp: { servers: { files: { tools: { get: read, put: write, purge: write } } } }\ngate: {}\n";
const TWO_RULES = `${AUTH}${SERVER}access:
  readers: { who: { roles: reader }, mcp: { files: read } }
  writers: { who: { roles: writer }, mcp: { files: [get, { put: { path: { under: /tmp } } }] } }
`;

function saved(text: string): string {
  const file = scratchPath("file.yaml");
  writeFileSync(file, text);
  return file;
}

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
