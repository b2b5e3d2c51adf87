import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";

/** Text that some proxy or server would rewrite. */
const UNUSUAL = /[%;#\\]|\/\/|\/\.\.?(\/|$)/;

function removeDotSegments(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === ".." && kept.length > 1) kept.pop();
    else if (segment !== "." && segment !== "..") kept.push(segment);
  }
  return kept.join("/");
}

/** Go's router splits a path before it decodes it, so an escaped slash stays inside its segment. */
function decodeSegments(path: string): string {
  return percentDecode(path.replace(/%2f/gi, "%252F"));
}

/** In the order that servers apply them. A server takes at most one rewrite from each step. */
const STEPS: readonly (readonly ((path: string) => string)[])[] = [
  [(path) => path.replace(/#.*|;[^/]*/gs, "")],
  [percentDecode, decodeSegments],
  [(path) => path.replaceAll("\\", "/")],
  [(path) => path.replace(/\/{2,}/g, "/")],
  [removeDotSegments],
];

/** `path` itself, then each other path that a server behind us might take it for. No two do the same rewrites. */
export function readingsOf(path: string): string[] {
  if (!UNUSUAL.test(path)) return [path];
  const readings = new Set([path]);
  for (const rewrites of STEPS) {
    for (const reading of [...readings]) {
      for (const rewrite of rewrites) readings.add(rewrite(reading));
    }
  }
  return [...readings];
}

/** Whether dot segments lead above the start of `path`. After a route's rewrite, that can end up anywhere. */
export function climbsOut(path: string): boolean {
  return path.includes("/..") && /^\.\.(\/|$)/.test(posix.normalize(`.${path}`));
}
