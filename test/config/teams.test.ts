import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { decide } from "../../src/access/decision.js";
import { targetsOf } from "../../src/config/config.js";
import { loadConfig, readSource } from "../../src/config/load.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { until } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { newFolder, replaceFile } from "../support/files.js";

const ISSUER = { issuer: "https://id.example", jwks: "https://id.example/keys" };
const BASE = {
  publicUrl: "https://gw.example",
  auth: ISSUER,
  gate: {},
  approvals: { ...ISSUER, audience: "approvals" },
  include: ["teams/*.yaml"],
  access: {},
  a2a: { agents: { weather: { url: "http://weather.edge.svc:8080", host: "weather.agents.example" } } },
};
const OPEN = { all: { who: "anyone", access: "write" } };
const EXCHANGE = { tokenUrl: "https://id.example/t", clientId: "gw", clientSecret: { env: "S" }, audience: "a" };

const agents = (entries) => ({ a2a: { agents: entries } });
const servers = (entries) => ({ mcp: { servers: entries } });

/** Writes a base config and each team's file, and gives the path of the first. */
function written(teams, base = {}): string {
  const folder = newFolder();
  mkdirSync(join(folder, "teams"));
  for (const [team, content] of Object.entries(teams)) {
    writeFileSync(join(folder, `teams/${team}.yaml`), typeof content === "string" ? content : stringify(content));
  }
  writeFileSync(join(folder, "waybill.yaml"), stringify({ ...BASE, ...base }));
  return join(folder, "waybill.yaml");
}

const load = (teams, base = {}) => loadConfig(written(teams, base));

describe("a team's file", () => {
  test("gives labels, paths, rules and limits under the team's name", () => {
    const entry = { tools: ["get"], access: OPEN, limits: [{ rate: "1/s" }] };
    const config = load({ red: { ...agents({ bot: { access: OPEN } }), ...servers({ files: entry }) } });
    const own = targetsOf(config).filter(({ name }) => name.startsWith("red"));
    expect(own.map(({ name, paths }) => `${name} ${paths}`)).toEqual([
      "red.bot /a2a/red/bot",
      "red.files /mcp/red/files",
    ]);
    expect(config.access.map(({ name }) => name)).toEqual(["a2a/red.bot/all", "mcp/red.files/all"]);
    expect(config.limits).toMatchObject([{ target: { protocol: "mcp", name: "red.files" } }]);
  });

  test.each([
    ["red.open", "allowed"],
    ["red.closed", "denied"],
    ["blue.open", "denied"],
    ["weather", "denied"],
  ])("opens only the name that has the rule: %s is %s", (name, result) => {
    const config = load({ red: agents({ open: { access: OPEN }, closed: {} }), blue: agents({ open: {} }) });
    expect(decide(config, { sub: "ann" }, { protocol: "a2a", name, method: "SendMessage" }).result).toBe(result);
  });

  test("may be empty or hidden, and may have a byte order mark and CRLF", () => {
    const red = `\uFEFF${stringify(agents({ bot: {} })).replaceAll("\n", "\r\n")}`;
    const { listed } = load({ red, empty: "", ".draft": "{" }).a2a.targets;
    expect([...listed.keys()]).toEqual(["weather", "red.bot"]);
  });

  test.each([
    ["path", { path: "/bot" }, []],
    ["mode", { mode: "observe" }, []],
    ["ownership", { ownership: "off" }, []],
    ["forwardToken", { forwardToken: true }, []],
    ["exchange", { credential: { exchange: EXCHANGE } }, ["secrets"]],
    ["secrets", { credential: { exchange: EXCHANGE } }, ["exchange"]],
    ["secrets", { credential: { env: "KEY" } }, []],
    ["secrets", { credential: { file: "key.txt" } }, []],
    ["secrets", { discovery: { credential: { env: "KEY" } } }, []],
  ])("needs the privilege %s for %j", (privilege, keys, others) => {
    const teams = { red: agents({ bot: { url: "http://bot", ...keys } }) };
    expect(() => load(teams, { teams: { allow: others } })).toThrow(`lacks ${privilege};`);
    expect(load(teams, { teams: { allow: [privilege, ...others] } }).a2a.targets.listed.has("red.bot")).toBe(true);
  });

  const LENIENT = { teams: { allow: ["path"], hosts: ["*.agents.example", "gw.example"] } };
  const bot = (keys) => agents({ bot: keys });

  test("may take an allowed host", () => {
    expect(load({ red: bot({ host: "Bot.agents.example" }) }, LENIENT).hosts.has("bot.agents.example")).toBe(true);
  });

  test.each([
    [{ red: bot({ host: "agents.example" }) }, "is not under teams.hosts"],
    [{ red: bot({ host: "myagents.example" }) }, "is not under teams.hosts"],
    [{ red: bot({ host: "gw.example" }) }, "gw.example belongs to the base config"],
    [{ red: bot({ host: "weather.agents.example" }) }, "belongs to the base config"],
    [{ blue: bot({ host: "a.agents.example" }), red: bot({ host: "A.agents.example" }) }, "belongs to blue.bot"],
    [{ weather: agents({ tasks: {} }) }, "overlaps /a2a/weather/tasks belongs to the base config"],
    [{ approvals: servers({ x: {} }) }, "the name approvals belongs to"],
    [{ red: bot({ path: "/approvals/x" }) }, "belongs to Waybill itself"],
    [{ red: bot({ path: "/a2a" }) }, "overlaps /a2a"],
    [{ red: bot({ path: "/a2a/blue/bot" }) }, "belongs to other teams"],
    [{ blue: bot({ path: "/x/y" }), red: bot({ path: "/X" }) }, "belongs to blue.bot"],
    [{ red: bot({ url: "http://weather.edge.svc.cluster.local:8080/x" }) }, "publish a backend of your own"],
    [{ blue: bot({ url: "http://bot/a" }), red: bot({ url: "http://bot/b" }) }, "belongs to the team blue"],
    [{ red: bot({ access: { all: { who: "anyone", a2a: { weather: "write" } } } }) }, "access.all"],
    [{ red: { access: {} } }, "access"],
    [{ "Red.Team": bot({}) }, "named after its team"],
    [{ red: agents({ ["x".repeat(128)]: {} }) }, "over 128 characters"],
  ])("is refused: %j", (teams, message) => {
    expect(() => load(teams, LENIENT)).toThrow(message);
  });

  test("is refused by a base config without access", () => {
    expect(() => load({}, { access: undefined })).toThrow("add auth, and access: {}");
  });

  test.each(["\n", "\r\n"])("has its problems told with file and line, for lines that end in %j", (end) => {
    const file = (...keys) =>
      ["\uFEFFmcp:", "  servers:", "    files:", ...keys.map((key) => `      ${key}`)].join(end);
    const teams = {
      blue: file("tools: [get]", "mode: observe"),
      green: file("tols: [get]"),
      red: file("tools: [get]", "access:", "  all: { who: anyone, tools: [put] }"),
    };
    expect(() => load(teams)).toThrow(/blue\.yaml:5\b.*mode.*green\.yaml:4\b.*tols.*red\.yaml:6\b.*put/s);
  });
});

describe.concurrent("while Waybill runs", () => {
  const CUT = `mcp:
  servers:
    files:
      access: { all: { who: anyone, access: write } }
      tools:
        purge:
          access: write
`;
  const WHOLE = `${CUT}          approval: { role: admin }\n`;

  test.for([
    ["a rename", (file) => replaceFile(file, CUT), "applied"],
    ["a write in place that ends before an approval", (file) => writeFileSync(file, CUT), "held"],
    ["a broken file", (file) => replaceFile(file, "{"), "failed"],
    ["a removal", (file) => rmSync(file), "applied"],
    ["a new team", (file) => replaceFile(file.replace("red.yaml", "blue.yaml"), CUT), "applied"],
  ])("$0 is $2", async ([, change, result], { expect }) => {
    const base = written({ red: WHOLE });
    const live = await LiveConfig.open(readSource(base, {}));
    const before = live.current;
    const outcomes = [];
    live.watch((outcome) => outcomes.push(outcome));
    await setTimeout(200);
    change(join(base, "../teams/red.yaml"));
    expect(await until("a reload", () => outcomes[0])).toMatchObject({ result });
    expect(live.current.included).toMatchObject(result === "applied" ? loadConfig(base).included : before.included);
  });

  test("an approval that a write in place added is not lost to the next one", async ({ expect }) => {
    const base = written({ red: CUT });
    const results = [];
    const live = await LiveConfig.open(readSource(base, {}));
    live.watch(({ result }) => results.push(result));
    for (const [index, text] of [WHOLE, CUT].entries()) {
      writeFileSync(join(base, "../teams/red.yaml"), text);
      await until("a reload", () => results[index]);
    }
    expect(results).toEqual(["applied", "held"]);
  });
});

test("access diff shows what a team's file gains, and refuses an old config that shares the new one's files", async () => {
  const [was, now] = [{}, OPEN].map((access) => written({ red: agents({ bot: { access } }) }));
  const diff = (old) => waybill(["access", "diff", old, now]);
  expect(await diff(was)).toMatchObject({ code: 1, stdout: expect.stringContaining("a2a/red.bot/all") });
  expect(await diff(written({ red: agents({ bot: { access: OPEN } }) }))).toMatchObject({ code: 0 });
  expect(await diff(now)).toMatchObject({ code: 2, stderr: expect.stringContaining("another folder") });
});
