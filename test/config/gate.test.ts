import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readSource } from "../../src/config/load.js";
import { LiveConfig } from "../../src/runtime/reload/live-config.js";
import { scratchFile } from "../harness/processes.js";
import { configOf } from "../support/judge.js";

const approvals = { issuer: "https://id.example", jwks: "https://id.example/jwks", audience: "a" };
const guarded = (more = {}) => ({ servers: { s: { tools: { t: { approval: { role: "r" } } }, ...more } } });

test("the gate enforces ownership by default, on a SQLite file, with the audit trail off", () => {
  const { gate, store, a2a } = configOf({ gate: {}, a2a: { agents: { a: { host: "a.example" } } } });
  expect([gate.audit, gate.idleMs, store.file]).toEqual([false, 30 * 86_400_000, `${process.cwd()}/waybill.db`]);
  expect(a2a.targets.listed.get("a")).toMatchObject({ ownership: "enforce" });
});

test("approvals add their server without closing an open set of names", () => {
  const { mcp, gate } = configOf({ gate: {}, approvals });
  expect([[...mcp.targets.listed.keys()], mcp.targets.unlisted, gate.audit]).toEqual([["approvals"], "pass", true]);
});

test.each([
  [{ gate: { listen: "0.0.0.0:9004" } }, /gate.listen: .*clientCa, or gate.meshTls/],
  [{ approvals }, /approvals: .*set gate: true/],
  [{ gate: {}, approvals, store: "none" }, /store: approvals .* need a store/],
  [{ gate: {}, mcp: guarded() }, /s.tools: nothing would enforce approval/],
  [{ gate: {}, approvals, mcp: guarded({ mode: "observe" }) }, /s.mode: .*remove mode/],
  [{ gate: {}, approvals, mcp: { servers: { approvals: {} } } }, /built in/],
  [{ a2a: { agents: { a: { ownership: "enforce" } } } }, /a.ownership: ownership needs the gate/],
  [{ gate: {}, store: null }, /store: write the path of a SQLite file/],
  [{ gate: {}, store: "mysql://me:hunter2@db" }, /^(?!.*hunter2).*store: write the path of a SQLite file/],
  [{ keepHeaders: ["x-mcp-permit"] }, /only the gate may set/],
  [{ mcp: { servers: { s: { tools: { t: { approval: { rol: "r" } } } } } } }, /approval.rol: unknown key/],
])("%j is refused", (settings, message) => {
  expect(() => configOf(settings)).toThrow(message);
});

test("a reload that would switch the gate is refused whole", async () => {
  const file = scratchFile("waybill.yaml", "gate: {}\na2a: { agents: { a: {} } }");
  const live = await LiveConfig.open(readSource(file, {}));
  writeFileSync(file, "a2a: { agents: { a: {} } }");
  expect(await live.reload()).toEqual({
    result: "failed",
    of: "restart",
    message: "the change to gate needs a restart",
  });
  expect(live.current.a2a.targets.listed.get("a").ownership).toBe("enforce");
});
