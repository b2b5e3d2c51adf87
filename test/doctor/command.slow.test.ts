import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, scratchFile, scratchPath, serve } from "../harness/processes.js";
import { waybill } from "../support/cli.js";

const SOUND = readFileSync(`${ROOT}envoy/envoy.yaml`, "utf8");
const FAILS_OPEN = SOUND.replace("failure_mode_allow: false", "failure_mode_allow: true");
const doctor = (input, ...args) => waybill(["doctor", "-", ...args], { input });

async function expectOneLine(args, cause) {
  const { code, stdout, stderr } = await waybill(["doctor", ...args]);
  expect({ code, stdout, lines: stderr.trimEnd().split("\n") }).toEqual({
    code: 1,
    stdout: "",
    lines: [expect.stringContaining(cause)],
  });
}

test("the shipped config is sound", async () => {
  const result = await waybill(["doctor", `${ROOT}envoy/envoy.yaml`, "--config", `${ROOT}envoy/waybill.yaml`]);
  expect(result).toEqual({ code: 0, stdout: "errors: 0, warnings: 0\n", stderr: "" });
});

test("an error exits with 1, and a warning with 0", async () => {
  expect(await doctor(FAILS_OPEN)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("error: failure_mode_allow"),
  });
  const warned = await doctor(SOUND.replace("timeout: 0s\n", "timeout: 9s\n"));
  expect(warned).toMatchObject({ code: 0, stdout: expect.stringContaining("setting: timeout: 9s") });
});

test.each([
  ["YAML with a byte order mark and CRLF", `\ufeff${FAILS_OPEN.replaceAll("\n", "\r\n")}`],
  ["JSON with a byte order mark", `\ufeff${JSON.stringify(parse(FAILS_OPEN))}`],
])("--json, from %s", async (_, input) => {
  expect(JSON.parse((await doctor(input, "--json")).stdout).findings).toEqual([
    {
      level: "error",
      code: "failure_mode_allow",
      where: 'listener "agents" > filter "waybill"',
      setting: "failure_mode_allow: true",
      harm: expect.stringContaining("unchecked"),
      fix: "Set failure_mode_allow: false.",
    },
  ]);
});

test("a name from the config stays text", async () => {
  const input = FAILS_OPEN.replace("name: agents", String.raw`name: "\e[2J\u009b\u202e\nerrors: 0"`);
  const [text, json] = await Promise.all([doctor(input), doctor(input, "--json")]);
  expect(text.stdout + json.stdout).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]|^errors: 0/mu);
  expect(JSON.parse(json.stdout).findings[0].where).toContain("\u009b\u202e");
});

test.each([
  ["an empty file", "", "not an Envoy config"],
  ["Waybill's config", "a2a: { agents: { weather: {} } }", "not an Envoy config"],
  ["broken YAML", "static_resources: [\n  a: b\n c", "not valid YAML"],
  ["UTF-16", Buffer.from("\ufeffadmin: {}", "utf16le"), "UTF-8"],
  ["a bad regex", SOUND.replace("(a2a|mcp)", "(a2a").replace("direct_response: { status: 404 }", "route: {}"), "regex"],
])("%s gives one line", (_, content, cause) => expectOneLine([scratchFile("envoy.yaml", content)], cause));

test("a missing file gives one line", () => expectOneLine([scratchPath("missing.yaml")], "cannot be read"));

test("an address that is not Envoy's, or is closed, gives one line", async () => {
  const server = createServer(({ url }, response) =>
    response.writeHead(url === "/config_dump?include_eds" ? 200 : 404).end("hi"),
  );
  const origin = await serve(server);
  await expectOneLine(["--envoy-admin", origin.replace("http://", "")], "not JSON");
  await expectOneLine(["--envoy-admin", `${origin}/admin/`], "/admin/config_dump: cannot be read (HTTP 404)");
  await once(server.close(), "close");
  await expectOneLine(["--envoy-admin", origin], "ECONNREFUSED");
});

test.each([[[]], [["envoy.yaml", "--envoy-admin", "127.0.0.1:0"]], [["--envoy-admin", "file:///dump"]]])(
  "%j is wrong usage",
  async (args) => expect(await waybill(["doctor", ...args])).toMatchObject({ code: 2, stdout: "" }),
);

test("the text has a few findings of a code and counts the rest, and --json has them all", async () => {
  const bootstrap = parse(SOUND);
  const manager = bootstrap.static_resources.listeners[0].filter_chains[0].filters[0].typed_config;
  const { routes } = manager.route_config.virtual_hosts[0];
  const forwarding = routes.find(({ route }) => route?.timeout === "0s");
  const hasty = (_, index) => ({ ...forwarding, name: `r${index}`, route: { ...forwarding.route, timeout: "9s" } });
  routes.unshift(...Array.from({ length: 30 }, hasty));
  const input = JSON.stringify(bootstrap);
  const { findings } = JSON.parse((await doctor(input, "--json")).stdout);
  const timeouts = findings.filter(({ setting }) => setting === "timeout: 9s");
  const { stdout } = await doctor(input);
  expect([timeouts.length, stdout.match(/setting: timeout: 9s/g).length]).toEqual([30, 8]);
  expect(stdout).toContain(`warning: ${timeouts[0].code} is in 22 more places; --json lists them all`);
});
