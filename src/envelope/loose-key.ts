import { foldKey } from "../base/fold-case.js";

const PLAIN = /^[ -~]*$/;

/**
 * Two keys have the same loose form if some parser takes one for the other. Go's ignores case, some in C stop at a
 * NUL, and some drop half of a surrogate pair.
 */
export function looseKey(key: string): string {
  return PLAIN.test(key) ? key.toLowerCase() : foldKey(key.replace(/\0.*|\p{Cs}/gsu, ""));
}
