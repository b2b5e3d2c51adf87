// Where the gateway carries an interface of a card.
import type { Target } from "../config/config.js";
import { addressOf } from "../routing/backend.js";
import { hostOrigins, type Placement, placeBackendPath } from "../routing/public-url.js";
import type { Interface } from "./card.js";

function placeGrpc({ url }: Interface, agent: Target, publicUrl: URL): Placement {
  if (agent.hosts.length === 0) return { dropped: "gRPC clients cannot add a path prefix; give the agent a host" };
  if (!agent.grpcCarried) return { dropped: "the gateway refuses gRPC calls to this agent" };
  const named = URL.parse(`${publicUrl.protocol}//${url.replace(/^\w+:\/\/\/?/, "")}`);
  if (named && hostOrigins(publicUrl, agent).includes(named.origin)) return { url };
  return { url: `${agent.hosts[0]}:${addressOf(publicUrl).port}` };
}

/** By path alone, since cards often name `localhost` or a name that only the cluster knows. */
function placeHttp({ url: text, binding }: Interface, agent: Target, publicUrl: URL): Placement {
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
  if (!url) return { dropped: "it has no http:// or https:// URL" };
  if ([publicUrl.origin, ...hostOrigins(publicUrl, agent)].includes(url.origin)) return { url: text };
  if (binding !== "JSONRPC" && binding !== "HTTP+JSON") return { dropped: "the gateway cannot label this binding" };
  const path = text.endsWith("/") || url.pathname !== "/" ? url.pathname : "";
  return placeBackendPath(publicUrl, agent, path, url.search);
}

export function placeInterface(each: Interface, agent: Target, publicUrl: URL): Placement {
  return (each.binding === "GRPC" ? placeGrpc : placeHttp)(each, agent, publicUrl);
}
