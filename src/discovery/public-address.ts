// Where the gateway carries an interface. This mirrors the routes that `waybill envoy-config` writes.
import { isUnder, withoutFinalSlash } from "../base/paths.js";
import type { Target } from "../config/config.js";
import type { Interface } from "./card.js";

export type Placement = { readonly url: string } | { readonly dropped: string };

/** A path of the gateway, as clients write it. */
export function publicAddress(publicUrl: URL, path: string): string {
  return `${withoutFinalSlash(publicUrl.href)}${path}`;
}

export function agentAddress(publicUrl: URL, agent: Target, rest: string): string {
  return publicAddress(publicUrl, `${agent.paths[0]}${rest}`);
}

/** An agent's own host is another name for the listener behind `publicUrl`. */
function originAt(host: string, { protocol, port }: URL): string {
  return `${protocol}//${host}${port && `:${port}`}`;
}

function placeGrpc({ url }: Interface, agent: Target, publicUrl: URL): Placement {
  if (agent.hosts.length === 0) return { dropped: "gRPC clients cannot add a path prefix; give the agent a host" };
  if (!agent.grpcCarried) return { dropped: "the gateway refuses gRPC calls to this agent" };
  const named = URL.parse(`${publicUrl.protocol}//${url.replace(/^\w+:\/\/\/?/, "")}`);
  if (agent.hosts.some((host) => named?.origin === originAt(host, publicUrl))) return { url };
  return { url: `${agent.hosts[0]}:${publicUrl.port || (publicUrl.protocol === "https:" ? 443 : 80)}` };
}

/** By path alone, since cards often name `localhost` or a name that only the cluster knows. */
function placeHttp({ url: text, binding }: Interface, agent: Target, publicUrl: URL): Placement {
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
  if (!url) return { dropped: "it has no http:// or https:// URL" };
  const hostOrigins = agent.hosts.map((host) => originAt(host, publicUrl));
  if ([publicUrl.origin, ...hostOrigins].includes(url.origin)) return { url: text };
  if (binding !== "JSONRPC" && binding !== "HTTP+JSON") return { dropped: "the gateway cannot label this binding" };
  if (!agent.url) return { dropped: "nothing is routed to the agent; give it a url" };

  const path = text.endsWith("/") || url.pathname !== "/" ? url.pathname : "";
  if (isUnder(path, agent.basePath)) {
    const rest = path.slice(agent.basePath.length);
    const isForeign = agent.foreignPaths.some((foreign) => isUnder(rest.toLowerCase(), foreign));
    if (isForeign) return { dropped: "its path belongs to another agent or server" };
    return { url: agentAddress(publicUrl, agent, `${rest}${url.search}`) };
  }
  // On its own host, an agent's paths are not rewritten.
  if (hostOrigins[0]) return { url: `${hostOrigins[0]}${path}${url.search}` };
  return { dropped: `it is not under ${agent.basePath}, the path of the agent's url; shorten the url` };
}

export function placeInterface(each: Interface, agent: Target, publicUrl: URL): Placement {
  return (each.binding === "GRPC" ? placeGrpc : placeHttp)(each, agent, publicUrl);
}
