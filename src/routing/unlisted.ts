import type { NameSet } from "../config/config.js";
import { OTHER } from "../contract/names.js";

/** The label for a name that the config does not list. */
export function unlistedLabel({ unlisted }: NameSet<unknown>, name: string, alphabet: RegExp): string {
  return unlisted === "pass" && alphabet.test(name) ? name : OTHER;
}
