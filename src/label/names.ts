import type { NameSet } from "../config/config.js";
import { type LabelRefusal, refuse } from "./refusal.js";

export function unlistedRefusal({ unlisted }: NameSet<unknown>, kind: string): LabelRefusal | undefined {
  if (unlisted !== "refuse") return undefined;
  return refuse("unlisted", `The gateway does not list this ${kind}. Check the name, or have it added to the config.`);
}
