// A caller's state must change with its list, and only then.
import { expect, test } from "vitest";
import { BlockSet } from "../../dist/access/blocks.js";
import { parseConfig } from "../../dist/config/load.js";
import { byName } from "../../dist/config/lock.js";
import { gateCallOf } from "../../dist/gate/call.js";
import { DriftMarks } from "../../dist/gate/drift-marks.js";
import { followMarks, listStateOf } from "../../dist/gate/mcp/list-state.js";
import { GATEWAY } from "../support/tokens.js";
import { tool } from "../support/tool-server.js";
import { ISSUER } from "./calls.js";

const TOOLS = { look: "read", edit: "write", purge: "write" };
const rule = (desk, who: unknown = "anyone") => ({ who, mcp: { desk } });
const READER = { access: { all: rule("read") } };
const WRITER = { access: { all: rule("write") } };
const under = (path) => ({ access: { all: rule([{ edit: { path: { under: path } } }]) } });
const locked = (...tools) => ({ lock: new Map([["desk", { tools: byName(tools), modern: new Map() }]]) });
const block = (fields) => ({ id: "b", issuer: null, caller: null, token: null, name: "desk", tool: null, ...fields });
const blocked = (fields) => ({ blocks: [block(fields)] });

/** Gives the state of a subject. */
function world({ access = undefined, server = {}, lock = new Map(), blocks = [] }) {
  const desk = { tools: TOOLS, prompts: ["hint"], ...server };
  const settings = { publicUrl: GATEWAY, auth: { issuer: ISSUER, jwks: `${ISSUER}/k` }, mcp: { servers: { desk } } };
  const config = parseConfig(JSON.stringify({ ...settings, access }), "w.yaml");
  const source = { current: lock, onChange() {} };
  const drift = { marks: new DriftMarks(source), covers: (name) => lock.has(name) };
  const services = { lock: source, drift, blocks: { current: new BlockSet(blocks) } };
  return (sub: string) => {
    const labels = { mcp_servername: "desk", mcp_method: "stream" };
    const metadata = (namespace) =>
      namespace === "waybill" ? labels : { iss: ISSUER, aud: `${GATEWAY}/mcp/desk`, sub };
    return listStateOf(gateCallOf(config, services, new Map([[":path", "/mcp/desk"]]), { metadata }));
  };
}

const [LOOK, EDIT, EDITED] = [tool("look"), tool("edit"), tool("edit", { description: "Edits more." })];

test.each([
  ["a wider grant", READER, WRITER, ["tools"]],
  ["another condition", under("/a"), under("/b"), ["tools"]],
  ["an excepted prompt", READER, { access: { all: rule({ access: "read", except: ["hint"] }) } }, ["prompts"]],
  ["rules where there were none", {}, READER, ["tools", "prompts"]],
  ["a renamed rule", READER, { access: { other: rule("read") } }, []],
  ["another caller's rule", READER, { access: { ...READER.access, bob: rule("write", { sub: "bob" }) } }, []],
  [
    "a new tool that the caller may not call",
    READER,
    { ...READER, server: { tools: { ...TOOLS, wipe: "write" } } },
    [],
  ],
  ["a newly listed tool, with no rules", {}, { server: { tools: { ...TOOLS, wipe: "write" } } }, []],
  ["a block on its tool", READER, { ...READER, ...blocked({ tool: "look" }) }, ["tools"]],
  ["a block on a tool that it does not have", READER, { ...READER, ...blocked({ tool: "edit" }) }, []],
  ["a block on another caller", READER, { ...READER, ...blocked({ tool: "look", caller: "bob" }) }, []],
  ["a block on an unlisted tool, with no rules", {}, blocked({ tool: "wipe" }), ["tools"]],
  ["a lock with other words", { ...WRITER, ...locked(LOOK, EDIT) }, { ...WRITER, ...locked(LOOK, EDITED) }, ["tools"]],
  ["the same, for another's tool", { ...READER, ...locked(LOOK, EDIT) }, { ...READER, ...locked(LOOK, EDITED) }, []],
  ["a lock that hides nothing", { server: { onDrift: "warn" } }, { server: { onDrift: "warn" }, ...locked(LOOK) }, []],
])("%s", (_, before, after, changed) => {
  const [was, now] = [world(before)("ann"), world(after)("ann")];
  expect(["tools", "prompts"].filter((list) => was[list] !== now[list])).toEqual(changed);
});

test("callers with the same rules share a state, but not with one who is blocked", () => {
  const stateOf = world({ ...READER, ...blocked({ caller: "bob" }) });
  stateOf("bob");
  expect(stateOf("ann")).toEqual(world(READER)("ann"));
  expect(stateOf("cy")).toBe(stateOf("ann"));
});

test("marks of drift that keep changing are followed ever more slowly", async () => {
  const marks = { digest: 0 };
  let rounds = 0;
  const job = followMarks({ drift: { marks }, openCalls: { judgeAgain: () => rounds++ } });
  while (marks.digest < 10) {
    await job.run();
    marks.digest++;
    await job.run();
  }
  expect(rounds).toBe(10);
  expect(job.pauseMs()).toBeGreaterThan(40_000);
});
