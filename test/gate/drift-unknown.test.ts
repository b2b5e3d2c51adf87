import { expect, test } from "vitest";
import { byName } from "../../dist/config/lock.js";
import { DriftMarks } from "../../dist/gate/drift-marks.js";
import { drifted } from "../../dist/gate/mcp/drifted.js";
import { McpReader } from "../../dist/gate/mcp/reader.js";
import { StoreError } from "../../dist/store/engine.js";
import { toolCall } from "../support/http.js";
import { gateWith } from "./calls.js";

test("a locked tool runs only once the store has been read, and then needs no query", async () => {
  const { services, begin } = await gateWith(
    { gate: {}, mcp: { servers: { files: { url: "http://files/mcp" } } } },
    McpReader,
  );
  services.lock.current.set("files", { tools: byName([{ name: "get" }]), modern: new Map() });
  let readings = 0;
  const table = { readIfChanged: async () => (readings++ === 0 ? Promise.reject(new StoreError("down")) : []) };
  services.drift.marks = new DriftMarks(services.lock, { table, onFault: expect.unreachable });
  const call = async () => (await begin([drifted], "ann", { path: "/mcp/files", body: toolCall("get") })).verdict;
  await expect(call()).rejects.toThrow(StoreError);
  expect([await call(), await call(), readings]).toEqual(["change", "change", 2]);
});
