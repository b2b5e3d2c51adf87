// An approval is for exact arguments, so they must mean the same to every parser, before and after RFC 8785.

import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import { foldCase } from "../base/fold-case.js";

export const MAX_CALL_BYTES = 64 * 1024;
export const APPROVAL_ID = "approvalId";

/** In valid JSON: a string with the colon that makes it a key, a brace, or a number. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|-?\d[\d.eE+-]*/g;

export function foldKey(key: string): string {
  return foldCase(key.replaceAll("İ", "i"));
}

/** The digits and exponent of a number, whichever way it is written. */
function decimalValue(number: string): string {
  const [, whole = "", fraction = "", exponent = 0] = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(number) ?? [];
  const digits = (whole + fraction).replace(/^0+/, "");
  const length = [...digits].findLastIndex((digit) => digit !== "0") + 1;
  return length === 0
    ? "0"
    : `${digits.slice(0, length)}e${Number(exponent) - fraction.length + digits.length - length}`;
}

function survives(number: string): boolean {
  return Number.isFinite(Number(number)) && decimalValue(number) === decimalValue(String(Number(number)));
}

/** Why parsers could disagree on `json`, which is valid. */
export function inexactness(json: string): string | undefined {
  const open: Set<string>[] = [];
  for (const [token, string, isKey] of json.matchAll(TOKEN)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (string === undefined) {
      if (!survives(token)) return "A number has more digits than a double can hold. Send it as a string.";
    } else {
      const text: string = JSON.parse(string);
      if (/\p{Cs}/u.test(text)) return "A string holds half of a surrogate pair. Send valid Unicode.";
      if (!isKey) continue;
      const keys = open.at(-1) as Set<string>;
      if (keys.has(foldKey(text))) return "A key appears twice, or twice in different letter case. Send each key once.";
      keys.add(foldKey(text));
    }
  }
  return undefined;
}

export interface ExactArguments {
  /** The RFC 8785 form. */
  readonly text: string;
  /** SHA-256 of that, in hex. */
  readonly digest: string;
}

export function exactArguments(values: object): ExactArguments {
  const text = canonicalize(values) as string;
  return { text, digest: hash("sha256", text) };
}
