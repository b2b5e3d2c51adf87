import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { loadConfig, parseConfig, readSource } from "../../src/config/load.js";
import { readSecret } from "../../src/config/secret.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { scratchFile } from "../harness/processes.js";

const discovery = (keys = "") => `discovery: { publicUrl: "https://agents.example", ${keys} }`;

test.each([
  ["discovery: {}", /discovery.publicUrl: write an http/],
  ["discovery:", /discovery: write a mapping of: listen, publicUrl/],
  [discovery("refresh: 0s"), /discovery.refresh: .*100ms to 1d/],
  [discovery("concurrency: 0"), /discovery.concurrency: .*1 to 1024/],
  [discovery("signingKey: hunter2"), /^(?!.*hunter2).*discovery.signingKey: write { env: NAME } or { file: PATH }/],
  [discovery("signingKey: { env: A, file: b }"), /discovery.signingKey.*write { env: NAME }/],
  ["a2a: { agents: { a: { discovery: { listed: false } } } }", /listed: unknown key; .*catalog/],
])("%j is refused with a fix", (text, message) => {
  expect(() => parseConfig(text, "w.yaml")).toThrow(message);
});

test("a secret's file lies beside the config, and is not read with it", () => {
  const file = scratchFile("waybill.yaml", discovery("signingKey: { file: absent.pem }"));
  expect(loadConfig(file).discovery.signingKey).toEqual({ file: `${dirname(file)}/absent.pem` });
});

test("a secret is read as people save it, and a missing one is named", () => {
  expect(readSecret({ file: scratchFile("token", "\ufeffBearer t\r\n") }, "key")).toBe("Bearer t");
  vi.stubEnv("CARD_TOKEN", "t\n");
  expect(readSecret({ env: "CARD_TOKEN" }, "key")).toBe("t");
  expect(() => readSecret({ env: "NO_CARD_TOKEN" }, "key")).toThrow(/^key: the variable NO_CARD_TOKEN is empty/);
  expect(() => readSecret({ file: scratchFile("token", "\n") }, "key")).toThrow(/^key: the file .* is empty/);
});

test.each([
  ["switching it on", "{}", discovery(), "discovery", undefined],
  ["switching it off", discovery(), "{}", "discovery", [9003, 60_000]],
  ["its address", discovery(), discovery("listen: 'h:1', refresh: 5s"), "discovery.listen", [9003, 5000]],
])("%s needs a restart", async (_, before, after, key, inForce) => {
  const file = scratchFile("waybill.yaml", before);
  const live = await LiveConfig.open(readSource(file, {}));
  writeFileSync(file, after);
  expect(await live.reload()).toMatchObject({ result: "applied", needRestart: [key] });
  const { discovery } = live.current;
  expect(discovery && [discovery.listen.port, discovery.refreshMs]).toEqual(inForce);
});
