// Do a tool call's arguments meet the conditions of a grant? They are read as text, so that a repeated key is seen.

import { aFew } from "../base/few.js";
import { perObject } from "../base/memo.js";
import { compileRegex } from "../base/regex.js";
import type { Condition, Conditions } from "../config/policy.js";
import { survivesParsing } from "../envelope/exact-number.js";
import { entriesOf, itemsOf } from "../envelope/json-text.js";
import { key } from "../envelope/keys.js";
import { looseKey } from "../envelope/loose-key.js";
import { scan } from "../envelope/scan.js";
import type { Sliced } from "../envelope/sliced.js";
import type { ConditionalGrant } from "./decision.js";
import type { LockedArguments } from "./locked-arguments.js";
import { isPlainPath } from "./plain-path.js";

/** Judging is not done in turns, so these bound how long one call can keep others waiting. */
export const MAX_ARGUMENTS = 1000;
export const MAX_JUDGED_BYTES = 64 * 1024;
const MAX_QUOTED_NAME = 64;

/** With these, a server goes on with an earlier call, and may take its values from them and not from the arguments. */
const CONTINUING = ["inputResponses", "requestState"];
const REQUEST = key("", key("params", ...["arguments", ...CONTINUING].map((name) => key(name))));

/** What is wrong with an argument. Each follows "but". */
const PROBLEMS = {
  missing: "it is missing",
  unmet: "it is not",
  unmet_item: "an item of the list is not",
  expandable: "it has something that a server may expand or trim, such as $NAME, %NAME%, %2e, ~, * or {",
  misnamed: "the tool has no such argument in waybill.lock, so the gateway's operator must mend the rule",
  empty_list: "it is an empty list",
  wrong_type: "it has another type",
  ambiguous: "its key, or the key arguments, appears twice or in another letter case",
  inexact: "servers differ on how they read it: it has too many digits, or is not valid Unicode",
  too_large: `it is over ${MAX_JUDGED_BYTES} bytes, or one of over ${MAX_ARGUMENTS} arguments, which is too much to check`,
  continued: `the call has ${CONTINUING.join(" or ")}, which could replace it`,
} as const;

type Problem = keyof typeof PROBLEMS;

/** The first condition of one rule that the call does not meet. */
interface UnmetCondition {
  readonly rule: string;
  readonly argument: string;
  readonly condition: Condition;
  readonly problem: Problem;
}

/** An argument that the locked tool does not have. The server may read it in place of one that was judged. */
interface UnknownArgument {
  readonly rule: string;
  readonly argument: string;
  readonly known: ReadonlySet<string>;
  readonly problem: "unknown";
}

export type Unmet = UnmetCondition | UnknownArgument;

export type ConditionVerdict =
  | { readonly result: "allowed"; readonly rule: string }
  /** One for each grant, in their order, or else the unknown argument of a call that meets one. */
  | { readonly result: "denied"; readonly unmet: readonly Unmet[] };

const patternOf = perObject(({ matches = "" }: Condition) => compileRegex(matches));

function isUnder(folder: string, path: string): boolean {
  const isDirect = path.startsWith("/") && !/[\\\0]/.test(path) && !path.split("/").includes("..");
  return isDirect && `${path}/`.startsWith(`${folder}/`);
}

function textProblem(condition: Condition, value: string): Problem | undefined {
  const { matches, under, min, max } = condition;
  if ((min ?? max) !== undefined) return "wrong_type";
  if (/\p{Cs}/u.test(value)) return "inexact";
  if (under !== undefined && !isUnder(under, value)) return "unmet";
  if (under !== undefined && !isPlainPath(value.slice(under.length))) return "expandable";
  return matches === undefined || patternOf(condition).matches(value) ? undefined : "unmet";
}

function numberProblem(
  { matches, under, min = -Infinity, max = Infinity }: Condition,
  json: string,
): Problem | undefined {
  if ((matches ?? under) !== undefined) return "wrong_type";
  const value = Number(json);
  if (value < min || value > max) return "unmet";
  // A server that keeps every digit, or whose integers overflow, would run another number than the one judged here.
  return survivesParsing(json) && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? undefined : "inexact";
}

/** Of one value, or one item of a list. */
function valueProblem(condition: Condition, json: string): Problem | undefined {
  const value: unknown = JSON.parse(json);
  if (condition.in && !condition.in.some((allowed) => allowed === value)) {
    return condition.in.some((allowed) => typeof allowed === typeof value) ? "unmet" : "wrong_type";
  }
  if (typeof value === "string") return textProblem(condition, value);
  if (typeof value === "number") return numberProblem(condition, json);
  const { matches, under, min, max } = condition;
  return (matches ?? under ?? min ?? max) === undefined ? undefined : "wrong_type";
}

function argumentProblem(condition: Condition, json: string): Problem | undefined {
  if (Buffer.byteLength(json) > MAX_JUDGED_BYTES) return "too_large";
  if (!json.startsWith("[")) return valueProblem(condition, json);
  const items = itemsOf(json);
  for (const item of items) {
    const problem = valueProblem(condition, item);
    if (problem) return problem === "unmet" ? "unmet_item" : problem;
  }
  return items.length > 0 ? undefined : "empty_list";
}

type ProblemFinder = (argument: string, condition: Condition) => Problem | undefined;

function firstUnmet({ rule, conditions }: ConditionalGrant, problemOf: ProblemFinder): UnmetCondition | undefined {
  for (const [argument, condition] of conditions) {
    const problem = problemOf(argument, condition);
    if (problem) return { rule, argument, condition, problem };
  }
  return undefined;
}

function verdictOf(grants: readonly ConditionalGrant[], problemOf: ProblemFinder): ConditionVerdict {
  const unmet: UnmetCondition[] = [];
  for (const grant of grants) {
    const first = firstUnmet(grant, problemOf);
    if (!first) return { result: "allowed", rule: grant.rule };
    unmet.push(first);
  }
  return { result: "denied", unmet };
}

/**
 * `json` is the valid JSON text of `params.arguments`, if there is any. The first grant that is met allows the call.
 * `locked` is undefined for a server that the lock does not have. If the call is allowed, `judged` is given the values
 * that the grants ask about, as JSON text.
 */
export function judgeArguments(
  grants: readonly ConditionalGrant[],
  json: string | undefined,
  locked?: LockedArguments,
  judged?: Map<string, string>,
): ConditionVerdict {
  const entries = entriesOf(json?.trim() ?? "", MAX_ARGUMENTS + 1);
  if (entries.length > MAX_ARGUMENTS) return verdictOf(grants, () => "too_large");
  const given = new Map<string, { name: string; value: string; isRepeated: boolean }>();
  for (const [name, value] of entries) {
    const loose = looseKey(name);
    given.set(loose, { name, value, isRepeated: given.has(loose) });
  }
  const verdict = verdictOf(grants, (argument, condition) => {
    if (locked && !locked.judged.has(argument)) return "misnamed";
    const found = given.get(looseKey(argument));
    if (!found) return "missing";
    return found.isRepeated || found.name !== argument ? "ambiguous" : argumentProblem(condition, found.value);
  });
  if (verdict.result === "denied") return verdict;
  const [argument] = (locked && entries.find(([name]) => !locked.given.has(name))) ?? [];
  if (locked && argument !== undefined) {
    return { result: "denied", unmet: [{ rule: verdict.rule, argument, known: locked.given, problem: "unknown" }] };
  }
  for (const name of judged ? grants.flatMap(({ conditions }) => [...conditions.keys()]) : []) {
    const found = given.get(looseKey(name));
    if (found?.name === name && !found.isRepeated && found.value.length <= MAX_JUDGED_BYTES)
      judged?.set(name, found.value);
  }
  return verdict;
}

/** The same for the whole body of a `tools/call`, where there are more ways to mislead. */
export function* judgeRequest(
  grants: readonly ConditionalGrant[],
  body: Uint8Array,
  locked?: LockedArguments,
  judged?: Map<string, string>,
): Sliced<ConditionVerdict> {
  const { root, fault } = yield* scan(body, REQUEST);
  const params = fault ? undefined : root.get("params");
  const values = params?.get("arguments");
  if (params?.ambiguous || values?.ambiguous) return verdictOf(grants, () => "ambiguous");
  if (CONTINUING.some((name) => params?.get(name))) return verdictOf(grants, () => "continued");
  return judgeArguments(grants, values?.json(), locked, judged);
}

/** What the value must be, such as `a number from 1 to 10`. */
export function conditionInWords({ in: values, matches, under, min, max }: Condition): string {
  const listed = values?.map((value) => JSON.stringify(value));
  const parts = [
    listed && (listed.length === 1 ? listed.join() : `one of ${listed.join(", ")}`),
    matches !== undefined && `text that matches /${matches}/ as a whole`,
    under !== undefined && `an absolute path under ${under || "/"} (with no .. segment or backslash)`,
    min !== undefined && (max === undefined ? `a number of at least ${min}` : `a number from ${min} to ${max}`),
    min === undefined && max !== undefined && `a number of at most ${max}`,
  ];
  return parts.filter(Boolean).join(" and ");
}

/** Such as `mode must be "append", and size must be a number of at most 10`. */
export function conditionsInWords(conditions: Conditions): string {
  return [...conditions].map(([argument, each]) => `${argument} must be ${conditionInWords(each)}`).join(", and ");
}

/** Such as `size must be a number of at most 10, but it is missing`. It never quotes the caller's value. */
export function unmetInWords(unmet: Unmet): string {
  if (unmet.problem === "unknown") {
    const name = JSON.stringify(unmet.argument.slice(0, MAX_QUOTED_NAME));
    return `the call may have only the tool's own arguments (${aFew([...unmet.known])}), but it has ${name}`;
  }
  return `${unmet.argument} must be ${conditionInWords(unmet.condition)}, but ${PROBLEMS[unmet.problem]}`;
}
