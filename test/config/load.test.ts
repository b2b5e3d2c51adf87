import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { loadConfig, parseConfig, readSource } from "../../src/config/load.js";
import { configWarnings } from "../../src/config/warnings.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { scratchFile } from "../harness/processes.js";

const EXAMPLE = readFileSync("envoy/waybill.yaml", "utf8");
const load = (content) => loadConfig(scratchFile("waybill.yaml", content));

test("no file means the defaults", () => {
  expect(loadConfig(undefined)).toMatchObject({
    listen: { host: "127.0.0.1", port: 9002 },
    admin: { host: "127.0.0.1", port: 9090 },
    maxBodyBytes: 16_777_216,
    keepHeaders: new Set(["x-a2a-extensions", "x-a2a-notification-token"]),
  });
});

test.each([
  ["CRLF", EXAMPLE.replaceAll("\n", "\r\n")],
  ["CR", EXAMPLE.replaceAll("\n", "\r")],
  ["a byte order mark", `\ufeff${EXAMPLE}`],
  ["a document marker and trailing blanks", `---\n${EXAMPLE.replaceAll("\n", "  \n")}`],
])("a config saved with %s is the same config", (_, text) => {
  expect(load(text)).toEqual(load(EXAMPLE));
});

test("a config that is not UTF-8 is named as such", () => {
  expect(() => load(Buffer.from(`\ufeff${EXAMPLE}`, "utf16le"))).toThrow(/UTF-8/);
});

const agents = (...lines) => `a2a:\n  agents:\n${lines.map((line) => `    ${line}\n`).join("")}`;

test.each([
  ["listen: 127.0.0.1:1\nlisen: x", /^w.yaml:2: lisen: unknown key; .*listen/],
  [agents("a: {}", "b: { uri: x }"), /^w.yaml:4: a2a.agents.b.uri: unknown key; .*url/],
  [agents("other: {}"), /^w.yaml:3: .*choose another name/],
  [agents("a b: {}"), /^w.yaml:3: .*1 to 128/],
  [agents("a: {}", "a: {}"), /^w.yaml:4: .*unique/],
  [agents("a: { url: weather:8080 }"), /^w.yaml:3: .*http:\/\/ or https:\/\//],
  [agents("a: { url: http://h/x }", "b: { url: http://H:80/x/ }"), /^w.yaml:4: .*belongs to a2a.agents.a; .*own url/],
  [agents("a: { host: h }", "b: { host: [g, H.] }"), /^w.yaml:4: .*own host/],
  [agents("a: {}", "b: { path: /a2a/A/ }"), /^w.yaml:4: .*own path/],
  [agents("a: { path: /x/../y }"), /^w.yaml:3: .*no \. or \.\. segment/],
  ["mcp:\n  servers:\n    s:\n      tools:\n        t: readonly", /^w.yaml:5: .*read.*write/],
  ["keepHeaders: [X_MCP_Method]", /^w.yaml:1: .*label can never be kept/],
  ["mcp: { methods: [stream] }", /^w.yaml:1: .*built in/],
  ["mcp: { prefix: /a2a }", /^w.yaml:1: .*same prefix/],
  ["maxBodyBytes: 16MiB", /^w.yaml:1: .*whole number of bytes/],
  ["listen: 9002", /^w.yaml:1: .*HOST:PORT/],
  ["a2a:\n\tagents: {}", /^w.yaml:2: not valid YAML: Tabs/],
  ["store:\u00a0none\ngate: {}", /^w.yaml:1: .*no-break space/],
  ["```yaml\ngate: {}\n```", /^w.yaml:1: .*Markdown fence/],
  ["- a", /^w.yaml:1: write a mapping/],
])("%j is refused with its line and a fix", (text, message) => {
  expect(() => parseConfig(text, "w.yaml")).toThrow(message);
});

test("an error never repeats a credential in a url", () => {
  expect(() => parseConfig(agents("a: { url: 'http://me:hunter2@h' }"), "w.yaml")).toThrow(
    /^(?!.*hunter2).*credentials/,
  );
});

test("open name sets get one warning, and closed ones none", () => {
  expect(configWarnings(loadConfig(undefined))).toEqual([expect.stringMatching(/a2a.agents, mcp.servers.*metric tag/)]);
  expect(configWarnings(load(EXAMPLE))).toEqual([]);
});

test("a reload keeps what needs a restart, and says so", async () => {
  const file = scratchFile("waybill.yaml", "{}");
  const live = await LiveConfig.open(readSource(file, {}));
  await writeFile(file, "maxBodyBytes: 5\nkeepHeaders: []");
  expect(await live.reload()).toMatchObject({ result: "applied", needRestart: ["maxBodyBytes"] });
  expect(live.current).toMatchObject({ maxBodyBytes: 16_777_216, keepHeaders: new Set() });
  await writeFile(file, "# only its first line so far\n");
  expect(await live.reload()).toMatchObject({ result: "failed", message: expect.stringContaining("empty") });
  expect(live.current.keepHeaders.size).toBe(0);
});

test("an anchor may be used often, but not to make a few lines stand for billions of values", () => {
  const uses = Array.from({ length: 500 }, (_, index) => `    s${index}: { tools: *tools }`);
  const text = ["mcp:", "  servers:", "    first: { tools: &tools [a, b] }", ...uses].join("\n");
  expect(load(text).mcp.targets.listed.size).toBe(501);
  const levels = Array.from(
    { length: 12 },
    (_, level) => `k${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
  );
  expect(() => load(["k0: &a0 x", ...levels].join("\n"))).toThrow("use fewer aliases");
});
