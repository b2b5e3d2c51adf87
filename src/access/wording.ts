// Callers and rules, in words.
import type { Config } from "../config/config.js";
import { methodsLeftToGate } from "../config/grants.js";
import type { ClaimMatch } from "../config/policy.js";
import { PROTOCOLS } from "../contract/names.js";
import { LISTEN } from "../mcp/methods.js";

/** Such as `roles "support" or "sales"`. Values are JSON, so that `3` and `"3"` differ. */
export function claimInWords({ name, values }: ClaimMatch): string {
  return `${name} ${values.map((value) => JSON.stringify(value)).join(" or ")}`;
}

export function whoInWords(who: readonly ClaimMatch[]): string {
  return who.length === 0 ? "any verified caller" : `callers with ${who.map(claimInWords).join(", and ")}`;
}

/** What a reader has to know before trusting an answer about the rules. */
export function caveatsOf(config: Config): string[] {
  const { auth, access } = config;
  const caveats = [
    !auth && "The config has no auth, so anyone may call anything, with no token.",
    auth && !access && "The config has no access rules, so any verified caller may call anything.",
    access && auth?.observe && "auth.mode is observe, so what these rules deny is only logged, and still runs.",
    ...PROTOCOLS.map(
      (protocol) =>
        !config[protocol].enabled &&
        config[protocol].targets.listed.size > 0 &&
        `${protocol}.enabled is false, so its names are left out.`,
    ),
  ];
  return caveats.filter((caveat) => typeof caveat === "string");
}

/** How far the gate lets a granted MCP method reach, if that depends on more than its name. */
export function scopeInWords(config: Config, method: string): string[] {
  if (!methodsLeftToGate(config).includes(method)) return [];
  return method === LISTEN
    ? ["listening to resources also takes resources/subscribe, and to tasks tasks/get"]
    : ["a caller reaches only its own tasks, each while it may make the call that began it"];
}
