import { createServer } from "node:http";
import { expect, test } from "vitest";
import { printableJson } from "../../src/base/printable-json.js";
import { createLog } from "../../src/telemetry/log.js";
import { serve } from "../harness/processes.js";
import { waybill } from "../support/cli.js";

const HOSTILE = "a\u001b\u007f\u009b\u202e\u2028\u{e0041}é";
const ESCAPED = String.raw`a\u001b\u007f\u009b\u202e\u2028\udb40\udc41é`;

test("printable JSON keeps its value and its layout", () => {
  const value = { [HOSTILE]: [`\\${HOSTILE}`] };
  const printed = printableJson(JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n"));
  expect(printed).toBe(`{\n\t"${ESCAPED}": [\n\t\t"\\\\${ESCAPED}"\n\t]\n}`);
  expect(JSON.parse(printed)).toEqual(value);
});

test("a log line is printable, in a part's log too", () => {
  const lines = [];
  const log = createLog("info", { write: (line) => lines.push(line) });
  log.child({ part: "discovery" }).warn({ detail: HOSTILE }, HOSTILE);
  expect(lines).toEqual([expect.stringContaining(`"detail":"${ESCAPED}","msg":"${ESCAPED}"}\n`)]);
});

test("explain --json is printable", async () => {
  const input = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "a\u009b\u202e" });
  const { stdout } = await waybill(["explain", "/mcp/s", "--json", "-H", "x-mcp-\u202e: 1"], { input });
  expect(stdout).not.toMatch(/[\u009b\u202e]/);
  expect(JSON.parse(stdout).stripped).toEqual(["x-mcp-\u202e"]);
});

test("agents --json is printable", async () => {
  const admin = await serve(createServer((_, response) => response.end(JSON.stringify([{ name: HOSTILE }]))).unref());
  const { stdout } = await waybill(["agents", "--json", "--admin", new URL(admin).host]);
  expect(stdout).toContain(`"name": "${ESCAPED}"`);
});
