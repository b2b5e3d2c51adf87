// Which of the plan's routes share an HTTPRoute, and what that is called.
import { InputError } from "../../base/errors.js";
import { groupBy } from "../../base/group.js";
import { type Config, fullName } from "../../config/config.js";
import { PROTOCOLS } from "../../contract/names.js";
import type { Plan, PlannedRoute } from "../plan.js";
import { type Installation, kubernetesName, readablePart } from "./resource.js";

/** One HTTPRoute. */
export interface RouteGroup {
  readonly name: string;
  readonly hostnames: readonly string[];
  /** In place of `hostnames`: each rule matches the Host header against these. */
  readonly matchedHosts: readonly string[];
  readonly routes: readonly PlannedRoute[];
}

export function ownerOf({ routes: [first] }: RouteGroup): string | undefined {
  return first?.owner && fullName(first.owner);
}

/** An agent's host wins over every path in the labeller, but a gateway may mix in routes that name no host. */
export function checkHostnames(config: Config, { hostnames, sharesHostnames }: Installation): void {
  const approvers = config.approvals?.signIn?.origin.hostname;
  const [owned = approvers] = config.hosts.keys();
  const taken = hostnames.find((hostname) => config.hosts.has(hostname) || hostname === approvers);
  if (taken) {
    throw new InputError(`--hostname ${taken} is the host of an agent, a server or the approvers; give another one`);
  }
  if (hostnames.length > 0) return;
  if (sharesHostnames) throw new InputError("--share-hostname needs a host to share; add --hostname");
  if (owned) {
    throw new InputError(
      `routes that go by path could take requests for ${owned}; add --hostname with the host that serves those paths`,
    );
  }
}

export function routeGroups({ sites, pathRoutes }: Plan, installation: Installation): RouteGroup[] {
  const { gateway, hostnames, sharesHostnames } = installation;
  const nameOf = (route: string): string => kubernetesName(`${gateway}-${route.replace(".", "-")}`);
  // Policies apply to a whole HTTPRoute, and a site's OAuth documents must not call Waybill.
  const bySite = sites.flatMap(({ name, hosts, routes }) =>
    [...groupBy(routes, ({ document }) => [nameOf(`${document ? "documents" : "host"}-${name}`)])].map(
      ([name, routes]) => ({ name, hostnames: hosts, matchedHosts: [], routes }),
    ),
  );
  const hosts = sharesHostnames ? { hostnames: [], matchedHosts: hostnames } : { hostnames, matchedHosts: [] };
  const byPath = groupBy(pathRoutes, ({ name }) => [nameOf(name.replace(":unknown", ""))]);
  return [...bySite, ...[...byPath].map(([name, routes]) => ({ name, ...hosts, routes }))];
}

/** How the name of every agent's or server's HTTPRoute begins, whatever the config. */
export function ownedRoutePrefixes({ gateway }: Installation): string[] {
  const prefixes = PROTOCOLS.flatMap((protocol) => [`${gateway}-${protocol}-`, `${gateway}-host-${protocol}-`]);
  return [...new Set([...prefixes, ...prefixes.map(readablePart)])];
}
