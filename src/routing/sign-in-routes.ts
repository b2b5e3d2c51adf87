// What `auth` does to the routes: it sets public calls apart, and adds each MCP server's OAuth document.
import type { Config, Target } from "../config/config.js";
import { locationsOf, metadataOf, urlOf } from "./resources.js";
import type { Guard, Route } from "./route.js";

/**
 * Envoy takes the need for a token from the route, and picks the route again once the request is labelled. So each
 * route gets a twin ahead of it, for the calls whose label says that they are public.
 */
export function withSignIn({ auth }: Config, routes: readonly Route[], guard: Guard): Route[] {
  if (!auth) return [...routes];
  return routes.flatMap((route) => [
    { ...route, publicCallsOf: guard.protocol },
    { ...route, guard },
  ]);
}

/** The documents that lead this server's clients to the issuer: those on one of its hosts, or those on any other. */
export function metadataRoutes(config: Config, target: Target, host: string | undefined): Route[] {
  const { auth, publicUrl } = config;
  if (!auth || !publicUrl || target.protocol !== "mcp") return [];
  return locationsOf(config, target)
    .filter((location) => location.host === host)
    .map((location) => ({
      name: `protected-resource.${target.name}`,
      match: "path",
      path: metadataOf(location).path,
      outOfScope: true,
      document: JSON.stringify({
        resource: urlOf(publicUrl, location),
        authorization_servers: [auth.issuer],
        bearer_methods_supported: ["header"],
      }),
    }));
}
