// Nothing that a team writes holds up the changes of others.
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { stringify } from "yaml";
import { loadConfig, parseSource, readSource } from "../../src/config/load.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { until } from "../harness/processes.js";
import { newFolder, replaceFile } from "../support/files.js";

const BASE = {
  publicUrl: "https://gw.example",
  auth: { issuer: "https://id.example", jwks: "https://id.example/keys" },
  include: ["teams/*.yaml"],
  teams: { allow: ["forwardToken"] },
  access: {},
  limits: [{ rate: "9/s" }],
};
const rules = (...names) => Object.fromEntries(names.map((sub) => [sub, { who: { sub }, access: "write" }]));
const team = (servers) => stringify({ mcp: { servers } });
const red = (...names) => team({ s: { url: "http://red", access: rules(...names), limits: [{ rate: "1/s" }] } });
const blue = (...names) => team({ s: { url: "http://blue", access: rules(...names) } });
const many = (count, entry) => team(Object.fromEntries(Array.from({ length: count }, (_, n) => [`s${n}`, entry])));
const LIMITS = /\n {6}limits:.*/s;

async function running(teams = { red: red("ann"), blue: blue("bob") }, base = {}) {
  const folder = newFolder();
  mkdirSync(join(folder, "teams"));
  const path = (name) => join(folder, name === "base" ? "waybill.yaml" : `teams/${name}.yaml`);
  for (const [name, text] of Object.entries({ ...teams, base: stringify({ ...BASE, ...base }) })) {
    writeFileSync(path(name), text);
  }
  const live = await LiveConfig.open(readSource(path("base"), {}));
  const said = [];
  live.watch((reload) => said.push(reload));
  const callers = () => live.current.access.map(({ name }) => name.replace(/^mcp\//, "")).join(" ");
  return {
    live,
    path,
    callers,
    replace: (name, text) => replaceFile(path(name), typeof text === "string" ? text : stringify(text)),
    has: (wanted) => until(`the rules ${wanted}`, () => callers() === wanted),
    says: (words) => until(words, () => JSON.stringify(said).includes(words)),
  };
}

describe.concurrent("a team's file", () => {
  test.for([
    ["is not YAML", (file) => replaceFile(file, "{"), "not valid YAML"],
    ["is not UTF-8", (file) => replaceFile(file, Buffer.from([0xff])), "cannot be read"],
    [
      "leads nowhere",
      (file) => {
        symlinkSync("nowhere", `${file}.new`);
        renameSync(`${file}.new`, file);
      },
      "cannot be read",
    ],
    ["has a closed key", (file) => replaceFile(file, team({ s: { mode: "observe" } })), "lacks mode"],
    ["wants another team's backend", (file) => replaceFile(file, team({ s: { url: "http://red" } })), "the team red"],
    [
      "has a host too long for Envoy",
      (file) => replaceFile(file, team({ s: { url: `https://${"a.".repeat(128)}b` } })),
      "s.url",
    ],
    [
      "has half a character",
      (file) => replaceFile(file, blue("bob").replace("sub: bob", 'sub: "\\ud800"')),
      "half a character",
    ],
    ["has too many entries", (file) => replaceFile(file, many(201, {})), "over 200 agents and servers"],
    [
      "repeats too much by aliases",
      (file) => replaceFile(file, many(100, { tools: { ["x".repeat(6000)]: "read" } })),
      "aliases expand to",
    ],
    [
      "has costly patterns",
      (file) => replaceFile(file, many(11, { access: { r: { tools: [{ t: { a: { matches: "a{1,1000}" } } }] } } })),
      "too complex",
    ],
  ])("that $0 keeps its last good entries, and the rest applies", async ([, spoil, words], { expect }) => {
    const { live, path, replace, has, says } = await running({ red: red("ann", "eve"), blue: blue("bob") });
    spoil(path("blue"));
    await says(words);
    expect(live.current.mcp.targets.listed.get("blue.s").url.host).toBe("blue");
    replace("red", red("ann"));
    replace("base", { ...BASE, maxHeldBytes: 7 });
    await until("the other changes", () => live.current.maxHeldBytes === 7);
    await has("blue.s/bob red.s/ann");
    replace("blue", blue("cy"));
    await has("blue.s/cy red.s/ann");
    expect(live.isStale).toBe(false);
  });

  test("loses each last good entry that the base stops allowing, and only those", async ({ expect }) => {
    const both = team({ a: { forwardToken: true, access: rules("ann") }, b: { access: rules("bob") } });
    const { live, replace, has, says } = await running({ red: both });
    replace("red", "{");
    await says("not valid YAML");
    replace("base", { ...BASE, teams: {} });
    await has("red.b/bob");
    // The controller and `up` build their own config from the source.
    expect([...parseSource(live.source).mcp.targets.listed.keys()]).toEqual(["red.b"]);
    replace("red", both);
    await says("lacks forwardToken");
    await has("red.b/bob");
    replace("base", BASE);
    await has("red.a/ann red.b/bob");
    expect(live.isStale).toBe(false);
  });

  test("that is invalid stops no start, and still fails check", async ({ expect }) => {
    const { live, path, callers, says } = await running({ red: red("ann"), blue: "{" });
    await says("blue.yaml:1");
    expect([callers(), live.isStale]).toEqual(["red.s/ann", true]);
    expect(() => loadConfig(path("base"))).toThrow("blue.yaml:1");
    rmSync(path("blue"));
    await until("no problem", () => !live.isStale);
  });

  test("that is too long is refused before it is parsed", async ({ expect }) => {
    const { live } = await running();
    const included = [{ file: "blue.yaml", text: "{".repeat(2 ** 18 + 1) }];
    expect(() => parseSource({ ...live.source, included })).toThrow("blue.yaml: a team's file is over 262144 bytes");
  });

  test("changes while the base config is invalid", async () => {
    const { replace, has, says } = await running();
    replace("base", "unknown: 1");
    await says("unknown key");
    replace("red", red());
    await has("blue.s/bob");
  });

  test("that is held back gives up what it takes away, and holds no other file", async ({ expect }) => {
    const { live, path, replace, has } = await running({ red: red("ann", "eve"), blue: blue("bob") });
    writeFileSync(path("red"), red("ann", "new").replace(LIMITS, "\n"));
    await has("blue.s/bob red.s/ann");
    replace("blue", blue("bob", "cy"));
    await has("blue.s/bob blue.s/cy red.s/ann");
    expect([live.current.limits.length, live.isStale]).toEqual([2, true]);
    await live.reload();
    await has("blue.s/bob blue.s/cy red.s/ann red.s/new");
  });

  test("that is never still delays no other", async () => {
    const { path, has } = await running();
    let round = 0;
    const writing = setInterval(() => writeFileSync(path("blue"), `# ${round++}\n${blue("bob")}`), 50);
    writeFileSync(path("red"), red("ann", "cy"));
    await has("blue.s/bob red.s/ann red.s/cy").finally(() => clearInterval(writing));
  });

  test.for(["red", "base"])("or config that is never still is reported (%s)", async (name, { expect }) => {
    const { live, path, has, says } = await running();
    const text = name === "red" ? red() : stringify({ ...BASE, include: ["teams/blue.yaml"] });
    const writing = setInterval(() => writeFileSync(path(name), text), 50);
    await says("goes on changing").finally(() => clearInterval(writing));
    expect(live.isStale).toBe(true);
    await has("blue.s/bob");
    expect(live.isStale).toBe(false);
  });

  test("hands a backend over to another team in one change", async ({ expect }) => {
    const { live, replace, callers } = await running();
    replace("blue", red("bob"));
    replace("red", blue("ann"));
    await live.reload();
    expect([callers(), live.current.mcp.targets.listed.get("blue.s").url.host]).toEqual([
      "blue.s/bob red.s/ann",
      "red",
    ]);
  });

  test("that the Kubernetes platform cannot express is left out", async ({ expect }) => {
    const registration = { platform: "istio", namespace: "edge", hostnames: ["gw.example"], namespaces: { a: "b" } };
    const local = team({ s: { url: "http://localhost:1/mcp", access: rules("bob") } });
    const { callers, says } = await running({ red: red("ann"), blue: local }, { registration });
    await says("name a Service");
    expect(callers()).toBe("red.s/ann");
  });

  test("that is invalid for a while does not make a renamed base config a write in place", async ({ expect }) => {
    const { live, replace, says } = await running();
    replace("red", "{");
    await says("not valid YAML");
    replace("base", { ...BASE, limits: undefined });
    await until("the base", () => live.current.limits.length === 1);
    replace("red", red("ann"));
    await until("no problem", () => !live.isStale);
    expect(live.current.limits).toHaveLength(1);
  });
});
