import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { envoyConfig, scratchFile } from "../harness/processes.js";
import { recipe } from "../harness/recipes.js";
import { waybill } from "../support/cli.js";
import { partsOf } from "../support/stack.js";

const EXAMPLE = ["--config", "envoy/waybill.yaml"];
const withRecipes = (...files) => envoyConfig([...EXAMPLE, ...files.flatMap((file) => ["--with", file])]);

test("the copy in envoy/ is current (make generate)", async () => {
  expect((await waybill(["envoy-config", ...EXAMPLE])).stdout).toBe(readFileSync("envoy/envoy.yaml", "utf8"));
});

test("filters take their places whatever the order of the recipes, and keep their comments", () => {
  const lua = scratchFile("lua.yaml", "http_filters: [{ name: lua }]");
  const text = withRecipes(
    lua,
    ...["global-rate-limit", "ext-authz", "rbac", "jwt", "cors"].map((name) => recipe(name)),
  );
  const names = partsOf(parse(text)).manager.http_filters.map(({ name }) => name);
  expect(names).toEqual([
    "cors",
    "waybill.large-body",
    "waybill",
    "waybill.strip",
    "jwt_authn",
    "rbac",
    "rbac.unlisted",
    "ext_authz",
    "ratelimit.callers",
    "ratelimit",
    "lua",
    "waybill.name",
    "waybill.address",
    "router",
  ]);
  expect(text).toContain("# Public cards and OPTIONS need no token.");
});

test("a recipe changes what has the same name, and may be given twice", () => {
  const change = scratchFile("change.yaml", "routes: [{ name: a2a.weather, route: { idle_timeout: 60s } }]");
  const { routes, manager } = partsOf(parse(withRecipes(change, recipe("access-log"))));
  const weather = routes.filter(({ name }) => name === "a2a.weather");
  expect(weather).toEqual([
    expect.objectContaining({ route: expect.objectContaining({ cluster: "a2a.weather", idle_timeout: "60s" }) }),
  ]);
  expect(Object.keys(weather[0].typed_per_filter_config)).toEqual(["waybill.name", "waybill.address"]);
  expect(manager.access_log).toHaveLength(1);
});

test("a recipe saved on Windows gives the same output", () => {
  const windows = `\ufeff${readFileSync(recipe("denials"), "utf8").replaceAll("\n", "\r\n")}`;
  expect(withRecipes(scratchFile("denials.yaml", windows))).toBe(withRecipes(recipe("denials")));
});

test.each([
  ["--with", "static_resources: {}", /:1: static_resources: unknown key; a recipe's keys are http_filters/],
  ["--with", "# rbac\nhttp_filters: { name: rbac }", /:2: http_filters: write a list of mappings/],
  ["--with", "just text", /:1: not a recipe/],
  ["--with", "{ virtual_host: { routes: 3 }, routes: [] }", /a recipe replaces routes with a value that is not a list/],
  ["--config", "a2a: { agents: { a: { url: 'ftp://a' } } }", /:1: a2a.agents.a.url: write an http/],
])("%s with %j gives one line", async (flag, text, line) => {
  const { code, stdout, stderr } = await waybill(["envoy-config", flag, scratchFile("file.yaml", text)]);
  expect([code, stdout, stderr.split("\n")]).toEqual([1, "", [expect.stringMatching(line), ""]]);
});

test("an agent with no url is named in a warning", async () => {
  const { code, stderr } = await waybill([
    "envoy-config",
    "--config",
    scratchFile("w.yaml", "a2a: { agents: { a: {} } }"),
  ]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: a2a.agents.a has no url/)]);
});
