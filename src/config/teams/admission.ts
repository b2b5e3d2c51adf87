// A team's entry is not trusted. It joins the config only if it is valid, is allowed, and takes nothing from another.
import { addTo } from "../../base/group.js";
import { isKubernetesName, TARGET_NAME } from "../../contract/names.js";
import type { Config } from "../config.js";
import { keyOf, type Problem } from "../problems.js";
import type { Base, Resolved } from "../resolve.js";
import { closedKeys } from "./allowed-keys.js";
import { Claims } from "./claims.js";
import { labelOf, rulePrefix, type TeamEntry, withEntries } from "./entry.js";

function forbidden({ settings: { teams }, config }: Base, entry: TeamEntry): Problem[] {
  const problems = closedKeys(entry.written, teams.allow);
  if (!config[entry.protocol].enabled) problems.push({ path: [], message: "the base config has this protocol off" });
  if (!TARGET_NAME.test(labelOf(entry))) {
    problems.push({ path: [], message: "the label TEAM.NAME would be over 128 characters; choose a shorter name" });
  }
  const allows = (host: string, pattern: string): boolean =>
    pattern.startsWith("*") ? host.endsWith(pattern.slice(1)) : host === pattern;
  for (const host of entry.settings.host ?? []) {
    if (host.length > 253 || !host.split(".").every(isKubernetesName)) {
      problems.push({
        path: ["host"],
        message: "write a name that DNS takes: letters, digits, inner hyphens and dots",
      });
      continue;
    }
    if (teams.hosts.some((pattern) => allows(host, pattern))) continue;
    const allowed = teams.hosts.length > 0 ? `choose from ${teams.hosts.join(", ")}` : "remove this key";
    problems.push({ path: ["host"], message: `${host} is not under teams.hosts in the base config; ${allowed}` });
  }
  return problems;
}

/** A problem of the merged settings, at the key that the team wrote. */
function asWritten(entry: TeamEntry, { path, message }: Problem): Problem {
  const [top, second] = path;
  if (top === "limits") return { path, message };
  if (top === "access") return { path: [top, String(second).slice(rulePrefix(entry).length)], message };
  const own = keyOf({ protocol: entry.protocol, name: labelOf(entry) });
  return { path: own.every((key, index) => path[index] === key) ? path.slice(own.length) : [], message };
}

export interface Examined extends Resolved {
  /** Another name has what this one wants. */
  readonly isConflict: boolean;
}

export class Admission {
  private readonly claims: Claims;
  private readonly entries: TeamEntry[] = [];
  private readonly byOrigin = new Map<string | undefined, TeamEntry[]>();

  /** `unwirable` says why Envoy could not get the config of one entry, if it could not. */
  constructor(
    private readonly base: Base,
    private readonly unwirable: (config: Config) => string | undefined = () => undefined,
  ) {
    this.claims = new Claims(base);
  }

  /** It checks the entry `alone`, so the work does not grow with the rest of the config. */
  examine(entry: TeamEntry): Examined {
    const sharing = entry.settings.url ? (this.byOrigin.get(entry.settings.url.origin) ?? []) : [];
    const { config, problems } = this.alone([...sharing.map((each) => ({ ...each, access: {}, limits: [] })), entry]);
    const notAllowed = forbidden(this.base, entry);
    if (notAllowed.length > 0) return { config, problems: notAllowed, isConflict: false };
    const conflicts = this.claims.conflictsOf(entry);
    if (conflicts.length > 0) return { config, problems: conflicts, isConflict: true };
    const message = problems.length === 0 ? this.unwirable(config) : undefined;
    if (message) return { config, problems: [{ path: [], message }], isConflict: false };
    return { config, problems: problems.map((problem) => asWritten(entry, problem)), isConflict: false };
  }

  /** For an entry in which `examine` has just found no problem. */
  add(entry: TeamEntry): void {
    addTo(this.byOrigin, entry.settings.url?.origin, entry);
    this.claims.add(entry);
    this.entries.push(entry);
  }

  /** The base with every entry that was added. */
  config(): Config {
    const { config, problems } = this.base.resolve(withEntries(this.base, this.base.settings, this.entries));
    if (problems.length > 0) throw new Error(`admitted entries do not fit together: ${problems[0]?.message}`);
    return config;
  }

  /** The base's general keys, with these entries and no other name. */
  alone(entries: readonly TeamEntry[]): Resolved {
    const { a2a, mcp } = this.base.settings;
    const bare = { a2a: { ...a2a, agents: {} }, mcp: { ...mcp, servers: {} }, access: {}, limits: [] };
    return this.base.resolve(withEntries(this.base, { ...this.base.settings, ...bare }, entries));
  }
}
