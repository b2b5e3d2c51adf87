// What is no drift, by the commands and by the gate alike.
import { readFileSync, writeFileSync } from "node:fs";
import { pino } from "pino";
import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { byName, lockText, readLock } from "../../src/config/lock.js";
import { DriftWatch } from "../../src/gate/drift.js";
import { toolChanges } from "../../src/inventory/changes.js";
import { waybill } from "../support/cli.js";
import { newFolder } from "../support/files.js";
import { startToolServer, tool } from "../support/tool-server.js";

const locked = (...tools) => ({ tools: byName(tools), modern: new Map() });

function isHidden(server, listed) {
  const lock = { current: new Map([["files", server]]), onChange() {} };
  const watch = new DriftWatch(lock, new Registry(), pino({ level: "silent" }));
  const entry = { name: listed.name, readings: [listed.name], json: Buffer.from(JSON.stringify(listed)) };
  return watch.hides({ name: "files", onDrift: "hide" }, entry, "2025-11-25", { drifted: [], unchanged: [] });
}

test.each([
  [false, (list) => ({ required: list })],
  [false, (list) => ({ properties: { default: { items: { enum: list } } } })],
  [false, (list) => ({ $defs: { A: { type: list } }, dependentRequired: { a: list } })],
  [false, (list) => ({ anyOf: list.map((type) => ({ type, required: list })) })],
  [true, (list) => ({ default: { required: list } })],
  [true, (list) => ({ prefixItems: list.map((type) => ({ type })) })],
  [true, (list) => ({ enum: list, enumNames: ["A", "B"] })],
  [true, (list) => ({ anyOf: list.map((type) => ({ type })), not: { $ref: "#/anyOf/0" } })],
])("another order is drift: %s, in %s", (isDrift, schemaOf) => {
  const [was, now] = [
    ["string", "null"],
    ["null", "string"],
  ].map((list) => tool("get", { inputSchema: schemaOf(list), outputSchema: schemaOf(list) }));
  expect([isHidden(locked(was), now), toolChanges(locked(was), locked(now)).length > 0]).toEqual([isDrift, isDrift]);
});

/** `toolsFor` is told whether the client has MCP Apps. */
async function project(toolsFor) {
  const cwd = newFolder();
  const server = await startToolServer();
  const { answer } = server;
  let hasApps = false;
  server.answer = (request, response) => {
    if (request.body.includes('"initialize"')) hasApps = request.body.includes("io.modelcontextprotocol/ui");
    server.tools = toolsFor(hasApps);
    answer(request, response);
  };
  const run = (...args) => waybill(args, { cwd });
  const file = `${cwd}/waybill.lock`;
  return { run, file, added: await run("add", "files", server.url), lock: () => readLock(file).get("files") };
}

test("what a client with MCP Apps gets is locked too, and an older lock does not hide it", async () => {
  const withUi = (resourceUri) => tool("get", { _meta: { ui: { resourceUri }, "ui/resourceUri": resourceUri } });
  let uri = "ui://one";
  const { run, file, lock } = await project((hasApps) => (hasApps ? [withUi(uri), tool("poll")] : [tool("get")]));
  const hidden = (...tools) => tools.map((each) => isHidden(lock(), each));
  expect(hidden(tool("get"), withUi(uri), tool("poll"), withUi("ui://two"))).toEqual([false, false, false, true]);
  uri = "ui://two";
  expect(await run("tools", "diff")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("_meta.ui.resourceUri (with MCP Apps)\n      - ui://one\n      + ui://two"),
  });

  writeFileSync(file, lockText(new Map([["files", locked(tool("get"), tool("poll"))]])));
  expect(hidden(withUi(uri), { ...withUi(uri), description: "Other." })).toEqual([false, true]);
  expect((await run("tools", "diff")).stdout).not.toContain("_meta");
  expect((await run("tools", "update")).stdout).toContain("ui://two");
  expect(hidden(withUi(uri), withUi("ui://one"))).toEqual([false, true]);
});

test("add warns of a description with the time in it, and update does not write another order", async () => {
  let required = ["a", "b"];
  let description = () => `It is ${Math.floor(Date.now() / 1000)}.`;
  const tools = () => [tool("clock", { description: description() }), tool("get", { inputSchema: { required } })];
  const { run, file, added } = await project(tools);
  expect(added.stderr).toMatch(/^warning: files has tools that differ at each listing: clock \(description\)\./);

  description = () => "Tells the time.";
  expect(await run("tools", "update")).toMatchObject({ code: 0, stderr: "" });
  const text = readFileSync(file, "utf8");
  required = ["b", "a"];
  expect((await run("tools", "update")).stdout).toContain("files: no change");
  expect(readFileSync(file, "utf8")).toBe(text);
});
