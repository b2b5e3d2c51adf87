import type { NameSet } from "../config/config.js";
import { OTHER } from "../config/names.js";
import { type Refusal, refuse } from "./refusal.js";

/** The label for a name that the config does not list. */
export function unlistedLabel({ unlisted }: NameSet<unknown>, name: string, alphabet: RegExp): string {
  return unlisted === "pass" && alphabet.test(name) ? name : OTHER;
}

export function unlistedRefusal({ unlisted }: NameSet<unknown>, kind: string): Refusal | undefined {
  if (unlisted !== "refuse") return undefined;
  return refuse("unlisted", `The gateway does not list this ${kind}. Check the name, or have it added to the config.`);
}
