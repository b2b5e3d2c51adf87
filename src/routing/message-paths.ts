// HTTP+SSE: a server tells its client where to post, and that path often lies beside the server's url, not below it.
import { isUnder, withoutFinalSlash } from "../base/paths.js";
import type { Target } from "../config/config.js";
import { withoutOwnQuery } from "./public-url.js";

/** Below a server's public path, what follows this is a path from the root of its backend. */
export const FROM_ROOT = "/~";

/** Each of the backend's paths for messages, and where it is published below `base`. */
export function messageMounts({ messagePaths }: Target, base: string): { path: string; rewrite: string }[] {
  return messagePaths
    .flatMap((path) => [path, `${path}/`])
    .filter((rewrite) => rewrite !== "")
    .map((rewrite) => ({ path: `${base}${FROM_ROOT}${rewrite}`, rewrite }));
}

/** The gateway's path and query for an address that the server announced. Undefined if no route leads there. */
export function publicMessageAddress(server: Target, base: string, announced: string): string | undefined {
  const inner = URL.parse(announced, server.url?.href);
  if (!inner) return undefined;
  const { pathname } = inner;
  const search = withoutOwnQuery(server, inner.search);
  if (isUnder(pathname, server.basePath)) return `${base}${pathname.slice(server.basePath.length)}${search}`;
  const isRouted = server.messagePaths.includes(withoutFinalSlash(pathname));
  return isRouted ? `${base}${FROM_ROOT}${pathname}${search}` : undefined;
}
