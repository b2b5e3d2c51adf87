// An approval is for exact arguments, so they must mean the same to every parser, before and after RFC 8785.

import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import { foldKey } from "../base/fold-case.js";
import { survivesParsing } from "../envelope/exact-number.js";
import { JSON_STRING } from "../envelope/json-text.js";

export const MAX_CALL_BYTES = 64 * 1024;

/** In valid JSON: a string with the colon that makes it a key, a brace, or a number. */
const TOKEN = new RegExp(String.raw`(${JSON_STRING})(\s*:)?|[{}]|-?\d[\d.eE+-]*`, "g");

/** Why parsers could disagree on `json`, or undefined if they cannot. `json` must be valid. */
export function inexactness(json: string): string | undefined {
  // The keys seen so far in each open object, outermost first.
  const open: Set<string>[] = [];
  for (const [token, string, isKey] of json.matchAll(TOKEN)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (string === undefined) {
      if (!survivesParsing(token)) return "A number has more digits than a double can hold. Send it as a string.";
    } else {
      const text: string = JSON.parse(string);
      if (/\p{Cs}/u.test(text)) return "A string holds half of a surrogate pair. Send valid Unicode.";
      if (!isKey) continue;
      const keys = open.at(-1);
      if (keys?.has(foldKey(text)))
        return "A key appears twice, or twice in different letter case. Send each key once.";
      keys?.add(foldKey(text));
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
