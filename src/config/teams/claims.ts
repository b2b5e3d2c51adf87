// The names, paths, hosts and backends that are taken. Whoever came first keeps them.
import { isUnder } from "../../base/paths.js";
import { APPROVALS_SERVER, PROTOCOLS } from "../../contract/names.js";
import { type Config, fullName, targetsOf } from "../config.js";
import type { Problem } from "../problems.js";
import type { Base } from "../resolve.js";
import type { TargetSettings } from "../sections/target.js";
import { labelOf, pathsOf, type TeamEntry } from "./entry.js";

const BASE = "the base config";

function ancestorsOf(path: string): string[] {
  const segments = path.toLowerCase().split("/");
  return segments.map((_, last) => segments.slice(0, last + 1).join("/"));
}

/** A Service has a short and a long name. */
function originsOf({ url, grpcUrl, card }: Pick<TargetSettings, "url" | "grpcUrl" | "card">): string[] {
  return [url, grpcUrl, card].flatMap((each) => each?.origin.replace(/\.svc\.cluster\.local\.?/, ".svc") ?? []);
}

function gatewayHosts({ publicUrl, discovery, approvals, registration }: Config): string[] {
  const urls = [publicUrl, discovery?.publicUrl, approvals?.publicUrl, approvals?.signIn?.origin];
  return [...urls.flatMap((url) => url?.hostname ?? []), ...(registration?.hostnames ?? [])];
}

/** Each table gives the owner, in words for a message. */
export class Claims {
  private readonly names = new Map<string, string>();
  private readonly hosts = new Map<string, string>();
  private readonly paths = new Map<string, string>();
  /** The paths at or above one that is taken. */
  private readonly above = new Map<string, string>();
  /** A team's names may share a backend with each other only. */
  private readonly origins = new Map<string, string>();

  constructor(private readonly base: Base) {
    const { config } = base;
    for (const host of [...config.hosts.keys(), ...gatewayHosts(config)]) this.hosts.set(host, BASE);
    for (const path of ["/.well-known", "/approvals"]) this.takePath(path, "Waybill itself");
    for (const protocol of PROTOCOLS) {
      this.names.set(fullName({ protocol, name: APPROVALS_SERVER }), "Waybill itself");
      for (const path of ancestorsOf(config[protocol].prefix)) this.above.set(path, "Waybill itself");
    }
    for (const target of targetsOf(config)) {
      this.names.set(fullName(target).toLowerCase(), BASE);
      for (const path of target.paths) this.takePath(path, BASE);
      for (const origin of originsOf(target)) this.origins.set(origin, BASE);
    }
  }

  add(entry: TeamEntry): void {
    const owner = labelOf(entry);
    this.names.set(fullName({ protocol: entry.protocol, name: owner }).toLowerCase(), owner);
    for (const path of pathsOf(this.base, entry)) this.takePath(path, owner);
    for (const host of entry.settings.host ?? []) this.hosts.set(host, owner);
    for (const origin of originsOf(entry.settings)) this.origins.set(origin, `the team ${entry.team}`);
  }

  conflictsOf(entry: TeamEntry): Problem[] {
    const { protocol, team, settings } = entry;
    const problems: Problem[] = [];
    const report = (key: string | undefined, what: string, owner: string | undefined, fix: string): void => {
      if (owner) problems.push({ path: key ? [key] : [], message: `${what} belongs to ${owner}; ${fix}` });
    };
    const ownerOf = (name: string): string | undefined => this.names.get(fullName({ protocol, name }).toLowerCase());
    report(undefined, `the name ${team}`, ownerOf(team), "publish under another team's name");
    report(undefined, `the label ${labelOf(entry)}`, ownerOf(labelOf(entry)), "choose another name");
    for (const path of pathsOf(this.base, entry)) {
      report(settings.path && "path", `a path that overlaps ${path}`, this.ownerOfPath(entry, path), "choose another");
    }
    for (const host of settings.host ?? []) report("host", host, this.hosts.get(host), "choose another host");
    for (const origin of originsOf(settings)) {
      const owner = this.origins.get(origin);
      if (owner !== `the team ${team}`) report("url", origin, owner, "publish a backend of your own");
    }
    return problems;
  }

  private takePath(path: string, owner: string): void {
    this.paths.set(path.toLowerCase(), owner);
    for (const ancestor of ancestorsOf(path)) this.above.set(ancestor, owner);
  }

  /** Below a protocol's prefix, each team has its own part, whether or not the others have come yet. */
  private ownerOfPath({ protocol, team }: TeamEntry, path: string): string | undefined {
    const { config } = this.base;
    const lower = path.toLowerCase();
    const [taken] = ancestorsOf(path).flatMap((ancestor) => this.paths.get(ancestor) ?? []);
    const [prefix] = PROTOCOLS.map((each) => config[each].prefix.toLowerCase())
      .filter((each) => isUnder(lower, each))
      .sort((one, other) => other.length - one.length);
    const isOwn = prefix === config[protocol].prefix.toLowerCase() && isUnder(lower, `${prefix}/${team}`);
    return taken ?? this.above.get(lower) ?? (prefix === undefined || isOwn ? undefined : "other teams");
  }
}
