import { expect, test } from "vitest";
import { loosenedSettings } from "../../src/access/loosened-settings.js";
import { parseConfig } from "../../src/config/load.js";
import { configWarnings, lockWarnings } from "../../src/config/warnings.js";
import { configOf } from "../support/judge.js";

const auth = { issuer: "https://id.example", jwks: "https://id.example/jwks" };
const signedIn = { publicUrl: "https://agents.example", auth };
const a2a = { agents: { weather: {} } };
const ownershipIn = (config) => config.a2a.targets.listed.get("weather").ownership;

test("auth turns the gate on, just as an empty mapping or true does", () => {
  const config = configOf({ ...signedIn, a2a });
  expect([config.gate?.listen.port, ownershipIn(config)]).toEqual([9004, "enforce"]);
  expect(configOf({ ...signedIn, a2a, gate: {} })).toEqual(config);
  expect(configOf({ ...signedIn, a2a, gate: true })).toEqual(config);
  expect(configWarnings(config).join()).not.toMatch(/gate|tasks/);
});

test("the gate's port follows a flag, and is any free one if the label stage's is", () => {
  const portOf = (settings, overrides) => parseConfig(JSON.stringify(settings), "w.yaml", overrides).gate?.listen.port;
  const at = (port) => ({ host: "127.0.0.1", port });
  const fixed = { ...signedIn, gate: { listen: "127.0.0.1:7004" } };
  expect([portOf(signedIn, { listen: at(0) }), portOf(signedIn, { listen: at(7002) })]).toEqual([0, 9004]);
  expect([portOf(fixed, { listen: at(0) }), portOf(fixed, { gateListen: at(8004) })]).toEqual([7004, 8004]);
  expect(portOf({ ...signedIn, gate: false }, { gateListen: at(8004) })).toBeUndefined();
  expect(() => portOf(signedIn, { gateListen: { host: "0.0.0.0", port: 8004 } })).toThrow("believes whoever connects");
});

test("without auth, the gate is off unless it is asked for", () => {
  expect([undefined, false, true].map((gate) => Boolean(configOf({ gate }).gate))).toEqual([false, false, true]);
  expect(configWarnings(configOf({ gate: false }))).toEqual(configWarnings(configOf({})));
});

test("gate: false turns it off, with one warning of what callers then share", () => {
  const config = configOf({ ...signedIn, a2a, gate: false });
  expect([config.gate, ownershipIn(config)]).toEqual([undefined, "off"]);
  expect(configWarnings(config).filter((warning) => warning.includes("tasks"))).toEqual([
    expect.stringMatching(/gate: false, callers share their MCP sessions .* A2A tasks.* a block stops nothing/),
  ]);
  expect(lockWarnings(config, new Map([["files", {}]]))).toEqual([expect.stringContaining("remove gate: false")]);
});

test("gate: false loosens a config, with or without access, and leaving out gate: {} does not", () => {
  const keysOf = (was, now) => loosenedSettings(configOf(was), configOf(now)).map(({ key }) => key);
  expect(keysOf(signedIn, { ...signedIn, gate: false })).toEqual(["gate"]);
  expect(keysOf({ ...signedIn, gate: false }, signedIn)).toEqual([]);
  expect(keysOf({ ...signedIn, gate: {} }, signedIn)).toEqual([]);
});

test("a gate that only the label stage's own host can reach is warned of", () => {
  const warningsAt = (listen) => configWarnings(configOf({ ...signedIn, listen })).join();
  expect(warningsAt("0.0.0.0:9002")).toContain("The gate listens only on 127.0.0.1:9004");
  expect(warningsAt("127.0.0.1:9002")).not.toContain("The gate listens");
});

test.each([
  [signedIn, /store: .*each replica would have its own SQLite file/],
  [{ gate: true, store: "/data/waybill.db" }, /store: .*each replica would have its own SQLite file/],
  [{ ...signedIn, store: "none" }, /gate: .*write sealKey/],
  [{ gate: true, store: "none" }, undefined],
  [{ ...signedIn, store: "none", gate: { sealKey: { env: "KEY" } } }, undefined],
  [{ ...signedIn, store: { env: "STORE_URL" } }, undefined],
  [{ ...signedIn, gate: false }, undefined],
  [{}, undefined],
])("under --replicated, %j is refused with %s", (settings, message) => {
  const parsing = () => parseConfig(JSON.stringify(settings), "w.yaml", { replicated: true });
  if (message) expect(parsing).toThrow(message);
  else expect(parsing).not.toThrow();
});

const files = (more) => ({ servers: { files: { url: "http://files/mcp", tools: ["read"], ...more } } });
const exchange = { tokenUrl: "https://id.example/token", clientId: "a", clientSecret: { env: "S" }, audience: "b" };

test.each([
  ["approvals", { approvals: {} }],
  ["a2a.agents.weather.ownership", { a2a: { agents: { weather: { ownership: "enforce" } } } }],
  ["mcp.servers.files.credential", { mcp: files({ credential: { exchange } }) }],
  [
    "access.all.mcp.files",
    { mcp: files(), access: { all: { who: "anyone", mcp: { files: [{ read: { a: { in: ["b"] } } }] } } } },
  ],
])("%s needs only auth, and is an error with gate: false", (key, settings) => {
  expect(configOf({ ...signedIn, ...settings }).gate).toBeDefined();
  expect(() => configOf({ ...signedIn, ...settings, gate: false })).toThrow(new RegExp(`${key}: .*remove gate: false`));
});

test.each([
  ["off", /gate: write true, false or a mapping/],
  ["false", /gate: write true, false or a mapping/],
  [null, /gate: write true, false or a mapping/],
  [{ enabled: false }, /gate.enabled: unknown key/],
  [{ audit: "yes" }, /gate.audit: write true or false/],
])("gate: %j is refused", (gate, message) => {
  expect(() => configOf({ ...signedIn, gate })).toThrow(message);
});
