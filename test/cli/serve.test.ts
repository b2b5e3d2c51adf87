// `waybill serve` on a machine that does not do its part.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { ANY_PORT, freeAddress, scratchFile, until, WAYBILL } from "../harness/processes.js";
import { waybill } from "../support/cli.js";
import { replaceFile } from "../support/files.js";
import { metricsOf } from "../support/stack.js";

/** Its refusal is a log line of about 15 kB. */
const NOISY = Array.from({ length: 15 }, (_, index) => `${"k".repeat(1000)}${index}: 1\n`).join("");

async function serveInto(stdout) {
  const address = await freeAddress();
  const file = scratchFile("waybill.yaml", "shutdown: { delay: 0s }");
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
  const refusals = async () => (await metricsOf({ admin }))['waybill_config_reloads_total{result="failed"}'];
  async function makeNoise(lines) {
    replaceFile(file, NOISY);
    for (let line = 0; line < lines; line++) {
      await until("a refusal", async () => (await refusals()) > line);
      if (line < lines - 1) child.kill("SIGHUP");
    }
  }
  return { child, exited, isOk, dropped, makeNoise };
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
  const service = await serveInto("pipe");
  await service.makeNoise(130);
  await expectUnharmed(service);
});

test("a slow reader gets every line, the last ones too", async () => {
  const { child, dropped, makeNoise } = await serveInto("pipe");
  await makeNoise(50);
  expect(await dropped()).toBe(0);
  child.kill("SIGTERM");
  await setTimeout(300);
  const messages = (await text(child.stdout))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line).msg);
  // The watcher can notice the one change twice.
  expect(messages.filter((message) => message.includes("is invalid")).length).toBeGreaterThanOrEqual(50);
  expect(messages.slice(-2)).toEqual(["draining", "stopped"]);
});

test.each(["listen", "admin"])("a socket path under a file gets advice: %s", async (key) => {
  const env = { WAYBILL_LISTEN: ANY_PORT, WAYBILL_ADMIN: ANY_PORT };
  const { code, stderr } = await waybill(["serve", `--${key}`, `unix:${scratchFile("file", "")}/w.sock`], { env });
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^cannot listen on unix:.*folder.*change "${key}"`, "m"));
  expect(stderr).not.toMatch(/^\s+at /m);
});
