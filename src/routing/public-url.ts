// The URLs at which clients reach an agent: the reverse of the rewrites in `routes.ts`.
import { isUnder, withoutFinalSlash } from "../base/paths.js";
import type { Target } from "../config/config.js";

/** A public URL, or the reason why there is none. */
export type PublicPlacement = { readonly url: string } | { readonly dropped: string };

/** A path of the gateway, as clients write it. */
export function publicAddress(publicUrl: URL, path: string): string {
  return `${withoutFinalSlash(publicUrl.href)}${path}`;
}

/** What a proxy ahead of Envoy puts before each of the gateway's paths. Mostly empty. */
export function publicPrefix(publicUrl: URL | undefined): string {
  return withoutFinalSlash(publicUrl?.pathname ?? "");
}

export function agentAddress(publicUrl: URL, agent: Target, rest: string): string {
  return publicAddress(publicUrl, `${agent.paths[0]}${rest}`);
}

/** An agent's own hosts are other names for the listener behind `publicUrl`. */
export function hostOrigin({ protocol, port }: URL, host: string): string {
  return `${protocol}//${host}${port && `:${port}`}`;
}

export function hostOrigins(publicUrl: URL, agent: Target): string[] {
  return agent.hosts.map((host) => hostOrigin(publicUrl, host));
}

/** The query of a backend's url may hold a key, and its route adds that again. `query` is empty or starts with `?`. */
export function withoutOwnQuery({ url }: Target, query: string): string {
  const isOwn = (parameter: string): boolean =>
    [...new URLSearchParams(parameter).keys()].some((name) => url?.searchParams.has(name));
  const rest = query
    .slice(1)
    .split("&")
    .filter((parameter) => !isOwn(parameter))
    .join("&");
  return rest && `?${rest}`;
}

/** Where the gateway carries what the agent's backend serves at `path`, with the query `written`. */
export function placeBackendPath(publicUrl: URL, agent: Target, path: string, written: string): PublicPlacement {
  const query = withoutOwnQuery(agent, written);
  if (!agent.url) return { dropped: "nothing is routed to the agent; give it a url" };
  if (isUnder(path, agent.basePath)) {
    const rest = path.slice(agent.basePath.length);
    const isForeign = agent.foreignPaths.some((foreign) => isUnder(rest.toLowerCase(), foreign));
    if (isForeign) return { dropped: "its path belongs to another agent or server" };
    return { url: agentAddress(publicUrl, agent, `${rest}${query}`) };
  }
  // On its own host, an agent's paths are not rewritten.
  const [origin] = hostOrigins(publicUrl, agent);
  if (origin) return { url: `${origin}${path}${query}` };
  return { dropped: `it is not under ${agent.basePath}, the path of the agent's url; shorten the url` };
}
