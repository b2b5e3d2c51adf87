// What the rules and their commands say of MCP's tasks and of listening, with and without the gate and a store.
import { expect, test } from "vitest";
import { answerFor } from "../../src/access/answer.js";
import { loosenedSettings } from "../../src/access/loosened-settings.js";
import { configWarnings } from "../../src/config/warnings.js";
import { configOf } from "../support/judge.js";

const GRANTS = { list: ["payroll"], read: "read", most: { access: "write", except: ["tasks/cancel"] } };
const configWith = (settings = {}) =>
  configOf({
    publicUrl: "https://agents.example",
    auth: { issuer: "https://id.example", jwks: "https://id.example/jwks" },
    mcp: { servers: { hr: { url: "http://hr/mcp", tools: ["payroll"] } } },
    access: Object.fromEntries(Object.entries(GRANTS).map(([sub, hr]) => [sub, { who: { sub }, mcp: { hr } }])),
    ...settings,
  });
const answer = (config, sub, method) => answerFor(config, { sub }, { protocol: "mcp", name: "hr", method }, undefined);

test.each([
  [{}, { listen: "list read most", get: "list read most", cancel: "list read" }],
  [{ store: "none" }, { listen: "list read most", get: "most", cancel: "" }],
  [{ gate: false }, { listen: "read most", get: "most", cancel: "" }],
])("with %j, these grants allow each method: %j", (settings, expected) => {
  const config = configWith(settings);
  const allowed = (method) =>
    Object.keys(GRANTS)
      .filter((sub) => answer(config, sub, method).result === "allowed")
      .join(" ");
  const [listen, get, cancel] = ["subscriptions/listen", "tasks/get", "tasks/cancel"].map(allowed);
  expect({ listen, get, cancel }).toEqual(expected);
});

test("only with a store is a caller said to reach its own tasks alone, and losing that is told", () => {
  const [stored, none] = [configWith(), configWith({ store: "none" })];
  const mentions = (words, lines) => lines.some((line) => line.includes(words));
  const claims = [stored, none].map((config) => mentions("own tasks", answer(config, "most", "tasks/get").reasons));
  const warns = [stored, none].map((config) => mentions("MCP tasks have no owners", configWarnings(config)));
  expect({ claims, warns }).toEqual({ claims: [true, false], warns: [false, true] });
  expect(loosenedSettings(stored, none).map(({ key }) => key)).toEqual([["store"]].map(String));
});
