// `waybill serve` on a machine that does not do its part.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { ANY_PORT, freeAddress, scratchFile, until, WAYBILL } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { metricsOf } from "../support/stack.js";

/** Logs a warning of about 250 bytes for each agent at start. */
function noisyConfig(count) {
  const agents = Array.from({ length: count }, (_, index) => `    a${index}: { mode: observe }\n`);
  return `shutdown: { delay: 0s }\na2a:\n  agents:\n${agents.join("")}`;
}

async function serveInto(stdout, config = "shutdown: { delay: 0s }") {
  const address = await freeAddress();
  const file = scratchFile("waybill.yaml", config);
  const args = [WAYBILL, "serve", "--config", file, "--listen", ANY_PORT, "--admin", address];
  const child = spawn(process.execPath, args, { stdio: ["ignore", stdout, "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const admin = `http://${address}`;
  const isOk = (path) =>
    fetch(admin + path, { signal: AbortSignal.timeout(5000) }).then(
      ({ ok }) => ok,
      () => false,
    );
  await until("readiness", () => isOk("/readyz"));
  const dropped = async () => (await metricsOf({ admin })).waybill_log_lines_dropped_total;
  return { child, exited, isOk, dropped };
}

async function expectUnharmed({ child, exited, isOk, dropped }) {
  await until("a dropped line", async () => (await dropped()) > 0);
  expect(await isOk("/healthz")).toBe(true);
  child.kill("SIGTERM");
  expect(await exited).toEqual([0, null]);
}

test("a full disk costs only log lines", async () => {
  const service = await serveInto(openSync("/dev/full", "w"));
  // The warning about open name sets, and "ready".
  expect(await service.dropped()).toBeGreaterThanOrEqual(2);
  await expectUnharmed(service);
});

test("a closed pipe costs only log lines", async () => {
  const service = await serveInto("pipe");
  await once(service.child.stdout.destroy(), "close");
  service.child.kill("SIGHUP");
  await expectUnharmed(service);
});

test("a pipe that nobody reads costs only log lines", async () => {
  await expectUnharmed(await serveInto("pipe", noisyConfig(8000)));
});

test("a slow reader gets every line, the last ones too", async () => {
  const { child, dropped } = await serveInto("pipe", noisyConfig(3000));
  expect(await dropped()).toBe(0);
  child.kill("SIGTERM");
  await setTimeout(300);
  const messages = (await text(child.stdout))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line).msg);
  expect(messages.filter((message) => message.includes("mode: observe"))).toHaveLength(3000);
  expect(messages.slice(-2)).toEqual(["draining", "stopped"]);
});

test.each(["listen", "admin"])("a socket path under a file gets advice: %s", async (key) => {
  const env = { WAYBILL_LISTEN: ANY_PORT, WAYBILL_ADMIN: ANY_PORT };
  const { code, stderr } = await waybill(["serve", `--${key}`, `unix:${scratchFile("file", "")}/w.sock`], { env });
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^cannot listen on unix:.*folder.*change "${key}"`, "m"));
  expect(stderr).not.toMatch(/^\s+at /m);
});
