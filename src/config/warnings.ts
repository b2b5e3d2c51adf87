import { type Config, type ProtocolConfig, type Target, targetsOf } from "./config.js";
import { keyOf } from "./problems.js";

const nameOf = (target: Target): string => keyOf(target).join(".");

function openSets(config: Config): string[] {
  const isOpen = ({ enabled, targets }: ProtocolConfig): boolean => enabled && targets.unlisted === "pass";
  const open: string[] = [];
  if (isOpen(config.a2a)) open.push("a2a.agents");
  if (isOpen(config.mcp)) open.push("mcp.servers (and the tools and prompts of unlisted servers)");
  for (const server of targetsOf(config).filter(({ protocol }) => protocol === "mcp")) {
    if (server.tool.unlisted === "pass") open.push(`${nameOf(server)}.tools`);
    if (server.prompt.unlisted === "pass") open.push(`${nameOf(server)}.prompts`);
  }
  return open;
}

export function observeWarnings(config: Config): string[] {
  return targetsOf(config)
    .filter(({ observe }) => observe)
    .map(
      (target) =>
        `${nameOf(target)} has mode: observe, so requests that cannot be labelled reach it as "other". ` +
        "Remove the setting when the roll-out is over.",
    );
}

function openSetWarnings(config: Config): string[] {
  const open = openSets(config);
  if (open.length === 0) return [];
  return [
    `These name sets are open: ${open.join(", ")}. Clients choose the values of those labels, so they are unfit ` +
      "for a metric tag. List the names to close a set.",
  ];
}

function sharedBackendWarnings(config: Config): string[] {
  return targetsOf(config)
    .filter(({ hosts, foreignPaths }) => hosts.length > 0 && foreignPaths.length > 0)
    .map(
      (target) =>
        `${nameOf(target)} has a host, and its backend serves another name at ${target.foreignPaths.join(", ")}. ` +
        "A caller of that host can reach both under one label. Give them urls that do not nest.",
    );
}

/** What is allowed but worth knowing before the config goes live. */
export function configWarnings(config: Config): string[] {
  return [...openSetWarnings(config), ...sharedBackendWarnings(config), ...observeWarnings(config)];
}
