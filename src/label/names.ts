import type { NameSet } from "../config/config.js";
import { type Refusal, refuse } from "./refusal.js";

export function unlistedRefusal({ unlisted }: NameSet<unknown>, kind: string): Refusal | undefined {
  if (unlisted !== "refuse") return undefined;
  return refuse("unlisted", `The gateway does not list this ${kind}. Check the name, or have it added to the config.`);
}
