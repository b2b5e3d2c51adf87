import { type Config, type Target, targetsOf } from "./config.js";
import { keyOf } from "./problems.js";

const nameOf = (target: Target): string => keyOf(target).join(".");

function openSets(config: Config): string[] {
  const isOpen = ({ enabled, targets }: Config["a2a"]): boolean => enabled && targets.unlisted === "pass";
  const servers = targetsOf(config).filter(({ protocol }) => protocol === "mcp");
  return [
    ...(isOpen(config.a2a) ? ["a2a.agents"] : []),
    ...(isOpen(config.mcp) ? ["mcp.servers (and the tools and prompts of unlisted servers)"] : []),
    ...servers.flatMap((server) =>
      (["tool", "prompt"] as const)
        .filter((item) => server[item].unlisted === "pass")
        .map((item) => `${nameOf(server)}.${item}s`),
    ),
  ];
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

/** What is allowed but worth knowing before the config goes live. */
export function configWarnings(config: Config): string[] {
  const open = openSets(config);
  const openWarning =
    `These name sets are open: ${open.join(", ")}. Clients choose the values of those labels, so they are unfit ` +
    "for a metric tag. List the names to close a set.";
  const sharedBackends = targetsOf(config)
    .filter(({ hosts, foreignPaths }) => hosts.length > 0 && foreignPaths.length > 0)
    .map(
      (target) =>
        `${nameOf(target)} has a host, and its backend serves another name at ${target.foreignPaths.join(", ")}. ` +
        "A caller of that host can reach both under one label. Give them urls that do not nest.",
    );
  return [...(open.length > 0 ? [openWarning] : []), ...sharedBackends, ...observeWarnings(config)];
}
