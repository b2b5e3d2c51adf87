import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/config/load.js";
import { configFromBytes, configToBytes } from "../../src/runtime/threads/config-bytes.js";
import { ROOT } from "../harness/processes.js";
import { oneFile } from "../support/large-config.js";

const received = (text) => configFromBytes(structuredClone(configToBytes(parseConfig(text, "w.yaml"))));

test.each([
  ["the defaults", ""],
  ["rules, conditions and limits", readFileSync(`${ROOT}test/access/example.yaml`, "utf8")],
  ["many servers", oneFile(40, "https://id.example")],
])("a config with %s comes back as it was", async (_, text) => {
  expect(isDeepStrictEqual(await received(text), parseConfig(text, "w.yaml"))).toBe(true);
});

test("a name has one object, by host, path and name", async () => {
  const config = await received("mcp: { servers: { a: { host: a.example, url: 'http://b/c?d' } } }");
  const server = config.mcp.targets.listed.get("a");
  expect(server.url.searchParams.has("d")).toBe(true);
  expect(config.hosts.get("a.example")).toBe(server);
  expect(config.mounts.get("/mcp/a").target).toBe(server);
});

test("a config is refused if it holds what would not arrive whole", () => {
  const config = { ...parseConfig("", "w.yaml"), lockFile: new URLSearchParams() };
  expect(() => configToBytes(config)).toThrow("URLSearchParams cannot be sent");
});
