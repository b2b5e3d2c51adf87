// Reads and runs the table of `waybill access test`: callers, their calls, and the result that each call should have.
import * as z from "zod";
import { hasCode } from "../base/errors.js";
import { suggestion } from "../base/suggest.js";
import type { Config } from "../config/config.js";
import type { Lock } from "../config/lock.js";
import { type Problem, schemaProblems } from "../config/problems.js";
import { choice, section } from "../config/values.js";
import { YamlFile } from "../config/yaml-file.js";
import { PROTOCOLS } from "../contract/names.js";
import { type AccessAnswer, answerFor, RESULTS, type Result } from "./answer.js";
import { judgeArguments } from "./conditions.js";
import type { Claims, LabelledCall } from "./decision.js";
import { callOf, ITEM_KINDS } from "./items.js";
import { lockedArguments } from "./locked-arguments.js";
import { findNamed } from "./named-calls.js";

const CALL_FIX = "write a call such as files/write_file";
const CLAIMS_FIX = "write a token's payload, such as { sub: ci-bot }, or none for a call with no token";
const TABLE_FIX = "write a list of callers, such as - { claims: { sub: ci-bot }, allowed: [files/read_file] }";

const callName = z.string(CALL_FIX).regex(/^[^/]+\/./, CALL_FIX);
const longEntry = section({
  call: callName,
  arguments: z.record(z.string(), z.json(), "write a mapping of the tool's arguments").optional(),
  rule: z.string("write a rule's name").optional(),
  protocol: choice(...PROTOCOLS).optional(),
  kind: choice(...ITEM_KINDS).optional(),
});
type TestCase = z.output<typeof longEntry>;

const entries = z
  .array(z.union([callName, longEntry], `${CALL_FIX}, or a mapping with the key call`), "write a list of calls")
  .min(1, "list at least one call, or remove the key")
  .optional();

const row = section({
  name: z.string("write a few words that say who this caller is").optional(),
  claims: z.union([z.string().pipe(z.literal("none", CLAIMS_FIX)), z.record(z.string(), z.json())], CLAIMS_FIX),
  allowed: entries,
  denied: entries,
  needsApproval: entries,
}).refine((written) => RESULTS.some((key) => written[key]), `list its calls under one of: ${RESULTS.join(", ")}`);

const table = z.array(row, TABLE_FIX).min(1, TABLE_FIX);

export interface Expectation {
  /** Its file, line, key and call, as an error in the table would give them. */
  readonly place: () => string;
  readonly name: string | undefined;
  readonly claims: Claims | undefined;
  readonly written: TestCase;
  readonly call: LabelledCall;
  readonly expected: Result;
}

export interface TestResult extends Expectation {
  readonly answer: AccessAnswer;
  readonly passed: boolean;
}

/** The one call that an entry names, or else what is wrong with it. A misspelt name would always be denied. */
function resolveCall(config: Config, { call: name, protocol, kind }: TestCase): LabelledCall | string {
  try {
    const calls = findNamed(config, name)
      .filter(({ target }) => (protocol ?? target.protocol) === target.protocol)
      .flatMap(({ target, items }) =>
        items.filter((item) => (kind ?? item.kind) === item.kind).map((item) => callOf(target, item)),
      );
    if (calls.length > 1) return `${name} names several things; write it as { call, kind } or { call, protocol }`;
    return calls[0] ?? `${name} is of another kind or protocol; remove that key, or correct it`;
  } catch (error) {
    if (hasCode(error, "bad_input")) return error.message;
    throw error;
  }
}

function misuse(entry: TestCase, call: LabelledCall, expected: Result, rules: ReadonlySet<string>): string | undefined {
  if (entry.arguments && call.tool === undefined) return "only a tool has arguments; remove them";
  if (entry.rule === undefined) return undefined;
  if (expected === "denied") return "a denied call has no rule; remove it";
  return rules.has(entry.rule) ? undefined : `the config has no rule ${entry.rule}; ${suggestion(entry.rule, rules)}`;
}

/** Throws an `InputError` that lists every problem with its line. */
export function parseTable(config: Config, text: string, file: string): Expectation[] {
  const yaml = new YamlFile(file, text);
  const rows = table.safeParse(yaml.value());
  if (!rows.success) throw yaml.error(schemaProblems(rows.error.issues));

  const rules = new Set(config.access?.map(({ name }) => name));
  const problems: Problem[] = [];
  const expectations: Expectation[] = [];
  for (const [rowIndex, { name, claims, ...lists }] of rows.data.entries()) {
    for (const expected of RESULTS) {
      for (const [index, entry] of (lists[expected] ?? []).entries()) {
        const path = [rowIndex, expected, index];
        const written = typeof entry === "string" ? { call: entry } : entry;
        const call = resolveCall(config, written);
        const message = typeof call === "string" ? call : misuse(written, call, expected, rules);
        if (message !== undefined) problems.push({ path, message });
        if (typeof call === "string") continue;
        const place = (): string => yaml.error([{ path, message: written.call }]).message;
        expectations.push({ place, name, claims: claims === "none" ? undefined : claims, written, call, expected });
      }
    }
  }
  if (problems.length > 0) throw yaml.error(problems);
  return expectations;
}

export function runExpectation(config: Config, expectation: Expectation, lock: Lock = new Map()): TestResult {
  const { claims, call, written, expected } = expectation;
  const answer = answerFor(config, claims, call, (grants) =>
    judgeArguments(grants, JSON.stringify(written.arguments), lockedArguments(config, lock, call)),
  );
  const passed = answer.result === expected && (written.rule === undefined || written.rule === answer.rule);
  return { ...expectation, answer, passed };
}
