// Does one rule allow all that another does? Where that cannot be known, the answer is no.

import { groupBy } from "../base/group.js";
import { perObject } from "../base/memo.js";
import type { AccessRule, ClaimMatch, Condition, Conditions, PlainValue } from "../config/policy.js";
import { judgeArguments } from "./conditions.js";

/** The callers that a rule is for. */
export type Who = readonly ClaimMatch[];

/** Taking many rules of many claims from one another can double the pieces each time. */
const MAX_PIECES = 256;

/** A rule that lists thousands of callers is held against each other rule, so its set is made once. */
const valueSetOf = perObject((match: ClaimMatch) => new Set(match.values));

/** The values of `who` for the claim of `match`, by whether `match` has them too. */
function splitValues(who: Who, match: ClaimMatch): { shared: PlainValue[]; others: PlainValue[] } {
  const theirs = valueSetOf(match);
  const values = who.find(({ name }) => name === match.name)?.values ?? [];
  return { shared: values.filter((value) => theirs.has(value)), others: values.filter((value) => !theirs.has(value)) };
}

/**
 * Whether `other` is for some caller that has just the claims that `who` asks for. Only such callers need to be looked
 * at, because a further claim or value never takes access away.
 */
function overlaps(who: Who, other: Who): boolean {
  return other.every((match) => splitValues(who, match).shared.length > 0);
}

function isWithin(who: Who, other: Who): boolean {
  return overlaps(who, other) && other.every((match) => splitValues(who, match).others.length === 0);
}

function keysOf({ name, values }: ClaimMatch): string[] {
  return values.map((value) => JSON.stringify([name, value]));
}

export interface Overlap {
  /** The rules that are for at least one of the callers. */
  readonly forSome: readonly AccessRule[];
  readonly forAll: readonly AccessRule[];
}

/** Finds the rules that overlap a `who`. Each is filed under its rarest claim, so that few others are looked at. */
export function indexByCallers(rules: readonly AccessRule[]): (who: Who) => Overlap {
  const ANYONE = "";
  const sharing = groupBy(rules, ({ who }) => who.flatMap(keysOf));
  const crowd = (keys: readonly string[]): number =>
    keys.reduce((sum, key) => sum + (sharing.get(key)?.length ?? 0), 0);
  const filed = groupBy(
    rules,
    ({ who }) => who.map(keysOf).sort((one, other) => crowd(one) - crowd(other))[0] ?? [ANYONE],
  );
  return (who) => {
    const candidates = new Set([ANYONE, ...who.flatMap(keysOf)].flatMap((key) => filed.get(key) ?? []));
    const forSome = [...candidates].filter((rule) => overlaps(who, rule.who));
    return { forSome, forAll: forSome.filter((rule) => isWithin(who, rule.who)) };
  };
}

function narrowed(who: Who, claim: string, values: readonly PlainValue[]): Who {
  return who.map((match) => (match.name === claim ? { ...match, values } : match));
}

function without(who: Who, other: Who): Who[] {
  if (!overlaps(who, other)) return [who];
  const pieces: Who[] = [];
  let rest = who;
  for (const match of other) {
    const { shared, others } = splitValues(rest, match);
    if (others.length > 0) pieces.push(narrowed(rest, match.name, others));
    rest = narrowed(rest, match.name, shared);
  }
  return pieces;
}

/** The callers of `who` that none of `others` is sure to be for. Empty if together they cover it. */
export function callersLeft(who: Who, others: readonly AccessRule[]): Who[] {
  let pieces = [who];
  for (const other of others) {
    pieces = pieces.flatMap((piece) => without(piece, other.who));
    if (pieces.length > MAX_PIECES) return [who];
  }
  return pieces;
}

function meets(value: PlainValue, condition: Condition): boolean {
  const grant = { rule: "", conditions: new Map([["value", condition]]) };
  return judgeArguments([grant], JSON.stringify({ value })).result === "allowed";
}

function implies(narrow: Condition, wide: Condition): boolean {
  const { matches, under, min = -Infinity, max = Infinity } = narrow;
  const values = narrow.in ?? (min === max ? [min] : undefined);
  if (values) return values.every((value) => meets(value, wide) || !meets(value, narrow));
  return (
    wide.in === undefined &&
    (wide.matches === undefined || wide.matches === matches) &&
    (wide.under === undefined || (under !== undefined && meets(under || "/", { under: wide.under }))) &&
    (wide.min === undefined || min >= wide.min) &&
    (wide.max === undefined || max <= wide.max)
  );
}

/**
 * Whether all arguments that meet `narrow` meet `wide`. Several grants never cover more together than each does alone:
 * a list that holds one value for each of them meets none.
 */
export function conditionsImply(narrow: Conditions, wide: Conditions): boolean {
  for (const [argument, condition] of wide) {
    const own = narrow.get(argument);
    if (!own || !implies(own, condition)) return false;
  }
  return true;
}
