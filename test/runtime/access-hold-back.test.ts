import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { judgeArguments } from "../../src/access/conditions.js";
import { decide } from "../../src/access/decision.js";
import { callOf, offersOf } from "../../src/access/items.js";
import { parseConfig } from "../../src/config/load.js";
import { lostProtections } from "../../src/runtime/reload/protections.js";
import { planDigest } from "../../src/wiring/envoy/plan-digest.js";
import { ROOT } from "../harness/processes.js";

const EXAMPLE = readFileSync(`${ROOT}test/access/example.yaml`, "utf8");
const BLOCKS = EXAMPLE.split(/^(?=\w)/m);
const load = (text) => parseConfig(text, "w.yaml");
const whole = load(EXAMPLE);
const endingIn = (last) => BLOCKS.filter((block) => block !== last).join("") + last;

function edited(from: string, to: string) {
  expect(EXAMPLE).toContain(from);
  return load(EXAMPLE.replace(from, to));
}

function validCuts(text: string) {
  return Array.from(text, (_, length) => text.slice(0, length)).flatMap((cut) => {
    try {
      return [{ cut, config: load(cut) }];
    } catch {
      return [];
    }
  });
}

/** Each call that runs for somebody. The claims have every start of a value, since a cut can shorten one. */
function callsThatRun(config): string[] {
  const starts = (text) => Array.from(text, (_, index) => text.slice(0, index + 1));
  const callers = [
    undefined,
    {},
    ...starts("support").map((roles) => ({ roles })),
    ...starts("ci-bot").map((sub) => ({ sub })),
  ];
  const calls = offersOf(whole).flatMap(({ target, items }) => items.map((item) => callOf(target, item)));
  const runs = (decision) =>
    (decision.grants ? judgeArguments(decision.grants, '{"path":"/workspace/x"}') : decision).result === "allowed";
  return callers.flatMap((claims) =>
    calls.filter((call) => runs(decide(config, claims, call))).map((call) => JSON.stringify([claims, call])),
  );
}

// In the example's own order, `gate` comes last, and a reload refuses to drop it. So each block takes a turn at the end.
test.each(BLOCKS)("a cut at any byte is held back, or runs no more and keeps auth and limits: %#", (last) => {
  const cuts = validCuts(endingIn(last));
  const before = new Set(callsThatRun(whole));
  expect(cuts.length).toBeGreaterThan(2);
  for (const { cut, config } of cuts.filter((each) => lostProtections(whole, each.config).length === 0)) {
    expect(
      callsThatRun(config).filter((call) => !before.has(call)),
      cut,
    ).toEqual([]);
    expect([config.auth, config.limits], cut).toEqual([whole.auth, whole.limits]);
  }
});

test.each([
  ["auth:", "auth: calls would need no token"],
  ["access:\n", "access: any caller could call anything"],
  ["  - { mcp: files", "limits: the limit of 3/h per caller on files/write_file would be dropped or loosened"],
])("cut before %j, the log says %j", (next, loss) => {
  const gateFirst = `gate: {}\n${EXAMPLE.slice(0, EXAMPLE.indexOf(next))}`;
  expect(lostProtections(whole, load(gateFirst))).toContain(loss);
});

test("a grant that a cut would widen is named by its rule", () => {
  expect(lostProtections(whole, edited("[add_comment]", "[add_comment, purge]"))).toEqual([
    "access.support.mcp.tickets: would grant more: purge",
  ]);
});

test.each([
  ["gate: {}", "gate: {} # judges arguments", false],
  ["  ci:", "  bots:", true],
  ["[SendMessage, GetTask]", "[GetTask]", true],
  ["/workspace/tmp", "/workspace/tmp/ci", false],
  ["3/h", "2/h", true],
  ["purge: write", "purge: write, close: write", false],
  ["  servers:\n", "  servers:\n    wiki: { tools: [edit] }\n", true],
])("%j to %j is harmless, and that Envoy needs it is %j", (from, to, isNeeded) => {
  expect(lostProtections(whole, edited(from, to))).toEqual([]);
  expect(planDigest(whole) !== planDigest(edited(from, to))).toBe(isNeeded);
});
