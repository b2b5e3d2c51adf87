import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { decide } from "../../src/access/decision.js";
import { exceptWarnings } from "../../src/access/exceptions.js";
import { parseConfig } from "../../src/config/load.js";
import { lostProtections } from "../../src/runtime/reload/protections.js";
import { scratchFile, scratchPath } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { configOf } from "../support/judge.js";

const EXAMPLE = parse(readFileSync("test/access/example.yaml", "utf8"));
const TICKETS = {
  url: "http://tickets:8080/mcp",
  tools: { search: "read", purge: "write", triage: "write", ping: "write", "wipe all": "write" },
  prompts: ["triage", "hint"],
};
const STAFF = { groups: "staff" };
const settingsWith = (access) => ({ ...EXAMPLE, mcp: { servers: { tickets: TICKETS } }, limits: [], access });
const atTickets = (tickets, who: unknown = STAFF) => ({ who, mcp: { tickets } });
const atWeather = (weather) => ({ who: STAFF, a2a: { weather } });
const configWith = (staff, others = {}) => configOf(settingsWith({ staff, ...others }));
const allBut = (...except) => ({ access: "write", except });

const method = (method) => ({ protocol: "mcp", name: "tickets", method });
const tool = (tool) => ({ ...method("tools/call"), tool });
const prompt = (prompt) => ({ ...method("prompts/get"), prompt });
const operation = (method) => ({ protocol: "a2a", name: "weather", method });
const ON_CONDITIONS = { purge: { id: { max: 9 } } };

test.each([
  [atTickets(allBut("purge")), tool("purge"), "denied"],
  [atTickets(allBut("purge")), tool("triage"), "allowed"],
  [atTickets(allBut("wipe all")), tool("wipe%20all"), "denied"],
  [atTickets(allBut("hint")), prompt("hint"), "denied"],
  [atTickets({ access: "read", except: ["resources/read"] }), method("resources/read"), "denied"],
  [atTickets(allBut("triage")), tool("triage"), "denied"],
  [atTickets(allBut("triage")), prompt("triage"), "denied"],
  [atTickets({ ...allBut("triage"), prompts: ["triage"] }), tool("triage"), "denied"],
  [atTickets({ ...allBut("triage"), prompts: ["triage"] }), prompt("triage"), "allowed"],
  [atTickets({ access: "read", except: ["tasks/cancel"] }), method("tasks/cancel"), "denied"],
  [atTickets(allBut("ping")), tool("ping"), "denied"],
  [atTickets(allBut("ping")), method("ping"), "allowed"],
  [atTickets({ ...allBut("purge"), tools: [ON_CONDITIONS] }), tool("purge"), "conditional"],
  [atTickets(allBut()), tool("purge"), "allowed"],
  [atWeather(allBut("CancelTask")), operation("CancelTask"), "denied"],
  [atWeather(allBut("CancelTask")), operation("SendMessage"), "allowed"],
])("under %j, %j is %s", (rule, call, result) => {
  expect(decide(configWith(rule), STAFF, call).result).toBe(result);
});

test("except narrows its own grant alone", () => {
  const config = configWith(atTickets(allBut("purge")), { admins: atTickets("write", { roles: "admin" }) });
  expect(decide(config, { ...STAFF, roles: "admin" }, tool("purge"))).toEqual({ result: "allowed", rule: "admins" });
  expect(decide(config, STAFF, tool("purge")).result).toBe("denied");
  expect(exceptWarnings(config)).toEqual([]);
});

test.each([
  [atTickets(allBut("purg")), "except: purg is not among its tools, prompts or methods; did you mean purge?"],
  [atTickets(allBut("Purge")), "did you mean purge?"],
  [atWeather(allBut("message/send")), "except: message/send is not among its methods; did you mean SendMessage?"],
  [atTickets({ except: ["purge"] }), "except narrows access: read or access: write; add one"],
  [atTickets({ ...allBut("purge"), tools: ["purge"] }), "this grant also lists purge, with no conditions"],
  [atWeather({ ...allBut("GetTask"), methods: ["GetTask"] }), "this grant also lists GetTask"],
  [atTickets(allBut("tools/list")), "tools/list is part of connecting"],
  [atTickets(allBut("tools/call")), "tools/call is granted by name"],
  [atWeather(allBut("GetAgentCard")), "GetAgentCard needs no grant"],
  [atTickets({ access: "write", except: "purge" }), "write a list of tools, prompts and methods"],
  [atTickets({ access: "write", tools: [ON_CONDITIONS] }), "would not hold; add it to except"],
])("%j is an error", (rule, message) => {
  expect(() => configWith(rule)).toThrow(message);
});

test.each([
  [atTickets({ access: "read", except: ["purge"] }), {}, [/leaves out purge, which read does not include/]],
  [atTickets({ access: "read", except: ["triage", "tasks/cancel"] }), {}, []],
  [atTickets(allBut("purge")), { all: atTickets("write", "anyone") }, [/rule all grants it to the same callers/]],
  [atTickets(allBut("purge")), { all: atTickets([ON_CONDITIONS], "anyone") }, []],
  [atWeather(allBut("SendMessage")), {}, [/SendStreamingMessage sends messages too/]],
  [atWeather(allBut("SendMessage", "SendStreamingMessage")), {}, []],
])("%j beside %j warns of %s", (rule, others, warnings) => {
  expect(exceptWarnings(configWith(rule, others))).toEqual(warnings.map((each) => expect.stringMatching(each)));
});

test("a file that is cut off before its except is held back", () => {
  const text = stringify(settingsWith({ staff: atTickets(allBut("purge")) }));
  const [blocks, access] = [text.replace(/^access:\n( .*\n)+/m, ""), /^access:\n( .*\n)+/m.exec(text)[0]];
  const [whole, cut] = [access, access.replace(/ *except:.*/s, "")].map((end) => parseConfig(blocks + end, "w.yaml"));
  expect(lostProtections(whole, cut)).toEqual([expect.stringContaining("purge")]);
});

describe("the commands", () => {
  const saved = (value) => scratchFile("file.yaml", JSON.stringify(value));
  const staff = { ...atTickets(allBut("purge", "hint")), ...atWeather(allBut("CancelTask")) };
  const narrow = saved(settingsWith({ staff }));
  const overruled = saved(settingsWith({ staff, all: atTickets(["purge"], "anyone") }));

  test("access shows what is left out", async () => {
    expect((await waybill(["access", "--config", narrow])).stdout).toBe(`Rule staff, for callers with groups "staff"
  a2a weather  all methods, except CancelTask
  mcp tickets  all 5 tools except purge
               all 2 prompts except hint
               all methods

Nobody may call
  a2a weather  methods: CancelTask
  mcp tickets  1 of 5 tools: purge
               1 of 2 prompts: hint
`);
    const { allowed } = JSON.parse((await waybill(["access", "--config", narrow, "--json"])).stdout);
    expect(allowed.map(({ except }) => except)).toEqual([["CancelTask"], ["purge", "hint"]]);
  });

  test("diff shows a dropped exception as a gain", async () => {
    const wider = saved(settingsWith({ staff: { ...staff, ...atTickets(allBut("hint")) } }));
    expect(await waybill(["access", "diff", narrow, wider])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Gained\n\+ Rule staff.*\n\+ {3}mcp tickets {2}1 of 5 tools: purge\n$/),
    });
  });

  test("a method that any grant has is named where except takes it out", async () => {
    const [less, all] = [allBut("purge", "tasks/cancel"), "write"].map((grant) =>
      saved(settingsWith({ staff: atTickets(grant) })),
    );
    const printed = async (...args) => (await waybill(["access", ...args])).stdout;
    const [gained, forCaller, forAll] = await Promise.all([
      printed("diff", less, all),
      printed("--config", less, "--claims", JSON.stringify(STAFF)),
      printed("--config", less),
    ]);
    expect(gained).toMatch(/tools: purge\n\+ +tasks\/cancel\n/);
    expect(forCaller).toContain("all methods, except tasks/cancel\n");
    expect(forAll).toMatch(/Nobody may call\n.*tools: purge\n +tasks\/cancel\n/s);
  });

  test("explain and check name the rule that leaves a tool out", async () => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "purge" } });
    const args = ["explain", "/mcp/tickets", "--claims", JSON.stringify({ ...STAFF, sub: "ann" }), "--config"];
    const explained = async (config) => (await waybill([...args, config], { input: body })).stdout;
    expect(await explained(narrow)).toContain("the rule staff leaves it out, by except");
    expect(await explained(overruled)).toContain("except narrows only that rule's own grant");
    expect((await waybill(["check", "--config", overruled])).stderr).toContain("the rule all grants it to the same");
  });

  test("a team's rule may have an exception", async () => {
    const own = { ...TICKETS, access: { staff: { who: STAFF, ...allBut("purge") } } };
    const team = join(scratchPath("teams"), "desk.yaml");
    mkdirSync(dirname(team));
    writeFileSync(team, JSON.stringify({ mcp: { servers: { own } } }));
    const config = saved({ ...settingsWith({}), mcp: {}, include: [relative(dirname(narrow), team)] });
    const { stdout, stderr } = await waybill(["access", "--config", config]);
    expect(stdout, stderr).toContain("mcp desk.own  all 5 tools except purge");
  });

  test("test holds an exception", async () => {
    const table = saved([{ claims: STAFF, denied: ["tickets/purge"], allowed: ["tickets/search"] }]);
    const codeUnder = async (config) => (await waybill(["access", "test", table, "--config", config])).code;
    expect([await codeUnder(narrow), await codeUnder(overruled)]).toEqual([0, 1]);
  });
});
